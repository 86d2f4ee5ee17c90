"""From a profile and the live articles to a feed with reasons."""
