"""Which of the entities that a story names it is about."""
