"""The nightly job, its gate and the archive: the [batch] and [audit] tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BatchSettings:
    schedule: str = "0 2 * * *"  # When to train: cron, in the market's time zone.
    training_days: float = 180.0  # Of articles and clicks to train on, counted back from the newest story.
    training_users: int = 100_000  # The most to train on, with 20 events each on average. It bounds memory.
    training_hours: float = 6.0  # A scheduled run that takes longer is stopped, and counts as failed.
    threads: int = 0  # For training; 0 is every core.
    flush_seconds: float = 2.0  # The longest that a record waits before it is written to the archive.
    archive_days: float = 400.0  # Articles and clicks are deleted after this. Trades and rules stay.
    model_days: float = 14.0  # A model is deleted this long after it was replaced,
    models_kept: int = 14  # or once it is not among this many newest.
    gate_clicks: int = 200  # With fewer held-out clicks, only the sanity checks apply.
    gate_tolerance: float = 0.01  # The fall in nDCG@10 that is put down to the luck of training.
    gate_lost_stocks: float = 0.25  # The share of the live model's stocks that a new master may drop.

    def __post_init__(self) -> None:
        from croniter import croniter  # Here, so that `--help` does not pay for it.

        try:
            croniter(self.schedule).get_next()
        except ValueError:
            raise ValueError(
                "schedule must be a cron expression that comes due, such as '0 2 * * *'"
            ) from None
        for name in ("training_days", "training_hours", "flush_seconds", "archive_days", "model_days"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        for name, least in (("threads", 0), ("training_users", 1), ("models_kept", 1), ("gate_clicks", 1)):
            if getattr(self, name) < least:
                raise ValueError(f"{name} must be at least {least}")
        for name in ("gate_tolerance", "gate_lost_stocks"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1")


@dataclass(frozen=True)
class AuditSettings:
    enabled: bool = True
    days: float = 400.0  # An entry is deleted this long after the end of its UTC day.

    def __post_init__(self) -> None:
        if not self.days > 0:
            raise ValueError("days must be above 0")
