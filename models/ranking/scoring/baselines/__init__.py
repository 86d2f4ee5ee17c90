"""Rankers to compare the default with. Each scores the whole window."""
