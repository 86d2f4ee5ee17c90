"""The recommender, with no servers in it."""
