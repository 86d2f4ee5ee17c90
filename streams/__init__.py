"""The speed layer: Faust agents, Redis state, hot swap, HTTP and metrics."""
