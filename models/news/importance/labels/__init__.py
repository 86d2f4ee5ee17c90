"""Evidence of which stories mattered. Each kind labels an article True, False, or None if it cannot tell."""
