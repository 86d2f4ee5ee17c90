"""Reads a headline as concepts that are the same in Chinese and English, for importance and threads."""
