"""Retrievers choose the hundred or so articles that are worth scoring for each user."""
