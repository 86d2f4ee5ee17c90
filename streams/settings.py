"""The worker and its state in Redis: the [worker] table."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class WorkerSettings:
    batch_size: int = 1000  # The most records that an agent takes at once. It never waits for more.
    session_seconds: float = 6.0  # How long a dead worker keeps its partitions. Brokers allow 6 at least.
    drain_seconds: float = 15.0  # How long SIGTERM waits for the batches in hand.
    active_minutes: float = 30.0  # New stories refresh the feeds of users who acted this recently.
    refreshes_per_second: int = 2000  # The most users whose feeds one worker checks against new stories.
    rerank_seconds: float = 0.2  # A batch that a neural reranker would hold up for longer goes without it.

    profile_days: float = 365.0  # How long a read article is kept, and a quiet user with no open position.
    dedupe_days: float = 14.0  # An event that comes again within this time counts once.
    dedupe_events: int = 100_000  # Unless its user has had this many since.
    heat_megabytes: float = 64.0  # Of recent reads, from which a starting worker learns what is trending.

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 < getattr(self, field.name) <= 1e7:
                raise ValueError(f"{field.name} must be above 0 and at most 10,000,000")
        if self.dedupe_days > self.profile_days:
            raise ValueError("dedupe_days cannot be more than profile_days")
