"""When a story is worth an alert: the [alerts] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AlertSettings:
    max_age_minutes: float = 15.0
    daily_cap: int = 20
