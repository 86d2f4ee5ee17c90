"""A simulated trading day with a nightly swap, in one process or on a local stack of its own."""
