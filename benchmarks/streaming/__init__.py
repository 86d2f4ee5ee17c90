"""The parts of the `stream` benchmark: a simulated market, the load, and the plain agent."""
