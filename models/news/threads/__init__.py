"""Groups the copies, rewrites and updates of one event into a thread."""
