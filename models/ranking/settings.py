"""What a feed is made of: the [feed] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FeedSettings:
    ranker: str = "default"
    size: int = 10
    window_hours: float = 72.0
    trim: float = 0.25  # The share of its entities that INNR strategy 3 drops.
