"""From scored candidates to a feed: its rules, its reasons and its JSON."""
