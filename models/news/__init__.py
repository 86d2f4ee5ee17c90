"""What a story says: the entities that it names, and which of them it is about."""
