"""What a worker does for the users on its partitions: feeds, refreshes and alerts."""
