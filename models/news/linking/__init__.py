"""Finding the stocks, industries and concepts that a story is about."""
