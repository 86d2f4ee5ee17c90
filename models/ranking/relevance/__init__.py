"""How well each live article answers what was asked for: a stock, a story or a search."""
