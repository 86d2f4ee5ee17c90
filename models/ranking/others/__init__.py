"""The rankers besides the default: baselines, the tag rankers and the neural second stage."""
