"""The default ranker: candidates, their signals, and the blend that is learned from clicks."""
