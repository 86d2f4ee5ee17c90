"""What every part of a worker uses: tasks, throttling, retries, shards and metrics."""
