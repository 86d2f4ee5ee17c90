"""What a feed is made of: the [feed] table."""

from dataclasses import dataclass

RERANKERS = ("dkn", "gnewsrec", "eeg")
RANKERS = (
    *("default", "innr", "nnr", "newest", "trending", "popular", "holdings", "random"),
    *(f"kg-{kind}{variant}" for kind in ("content", "item", "user") for variant in ("", "-no-graph")),
    *RERANKERS,
    *(f"default+{name}" for name in RERANKERS),
)


@dataclass(frozen=True)
class FeedSettings:
    ranker: str = "default"
    size: int = 10
    window_hours: float = 72.0
    strategy: int = 3  # How INNR makes a vector from entities: 1, 2 or 3.
    trim: float = 0.25  # The share of its entities that strategy 3 drops.

    def __post_init__(self) -> None:
        if self.ranker not in RANKERS:
            raise ValueError(f"ranker must be one of {', '.join(RANKERS)}")
        if not 1 <= self.size <= 100:
            raise ValueError("size must be from 1 to 100")
        if not self.window_hours > 0:
            raise ValueError("window_hours must be above 0")
        if self.strategy not in (1, 2, 3):
            raise ValueError("strategy must be 1, 2 or 3")
        if not 0 <= self.trim < 1:
            raise ValueError("trim must be at least 0 and below 1")

    @property
    def window(self) -> float:
        """In seconds."""
        return self.window_hours * 3600

    @property
    def reranker(self) -> str | None:
        """The neural model that the ranker needs, if any."""
        name = self.ranker.removeprefix("default+")
        return name if name in RERANKERS else None
