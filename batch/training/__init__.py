"""The nightly job, its gate and its schedule."""
