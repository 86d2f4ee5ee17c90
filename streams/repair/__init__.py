"""Noticing that Redis has lost data or is of an earlier format, and putting it right."""
