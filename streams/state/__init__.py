"""What the workers keep in Redis. Each atomic step is a short Lua script that knows nothing of the domain."""
