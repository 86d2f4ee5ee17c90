"""When a story is worth an alert: the [alerts] table."""

from dataclasses import dataclass
from datetime import time

from models.events.preferences import quiet_span
from models.events.types import Level as Level


@dataclass(frozen=True)
class AlertSettings:
    level: Level = "important"  # The least that a story must matter.
    max_age_minutes: float = 15.0  # An older story sends no alert, so neither does a backfill.
    daily_cap: int = 20  # To one user in a day; breaking news may exceed it. 0 turns alerts off.
    min_cosine: float = 0.8  # At level "all": how close a user must be who holds none of a story's stocks.
    quiet_hours: str | None = None  # Such as "22:00-07:30", in the market's time zone.

    def __post_init__(self) -> None:
        if not 0 < self.max_age_minutes < float("inf"):
            raise ValueError(f"max_age_minutes must be above 0, not {self.max_age_minutes}")
        if self.daily_cap < 0:
            raise ValueError(f"daily_cap must not be negative, not {self.daily_cap}")
        if not 0 < self.min_cosine <= 1:
            raise ValueError(f"min_cosine must be above 0 and at most 1, not {self.min_cosine}")
        self.quiet_span()

    def quiet_span(self) -> tuple[time, time] | None:
        try:
            return quiet_span(self.quiet_hours) if self.quiet_hours else None
        except ValueError as error:
            raise ValueError(f"quiet_hours {error}, not {self.quiet_hours!r}") from None
