"""The batch layer: the archive, nightly training, the gate and evaluation."""
