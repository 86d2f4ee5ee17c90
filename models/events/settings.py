"""How producers' records are read: the [events] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EventSettings:
    time_zone: str = "UTC"  # For times that name no zone.
