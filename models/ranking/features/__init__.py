"""The named numbers that the learned ranker scores. groups.py lists them."""
