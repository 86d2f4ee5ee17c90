"""Online experiments: who gets which variant of the feed, and how the variants compare."""
