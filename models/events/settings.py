"""How producers' records are read: the [events] table."""

from dataclasses import dataclass, field
from typing import get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from models.events.kinds import EVENT_KINDS, EventKind, with_field_per_kind
from models.events.types import Side

SIDES: tuple[Side, ...] = get_args(Side)


@dataclass(frozen=True)
@with_field_per_kind(dict[str, str], lambda _: field(default_factory=dict))
class EventSettings:
    time_zone: str = "UTC"  # For times that name no zone.
    sides: dict[str, str] = field(default_factory=dict)  # The producer's word to ours, as in B = "buy".

    def __post_init__(self) -> None:
        if not is_time_zone(self.time_zone):
            raise ValueError(f"time_zone {self.time_zone!r} is not a zone such as 'Asia/Shanghai'")
        for kind in EVENT_KINDS:
            for name in self.paths(kind):
                if name not in kind.fields:
                    raise ValueError(
                        f"{kind.name} has no field {name!r}; its fields are {', '.join(kind.fields)}"
                    )
        for word, side in self.sides.items():
            if side not in SIDES:
                raise ValueError(f"sides.{word} must be one of {', '.join(SIDES)}")

    def paths(self, kind: EventKind) -> dict[str, str]:
        """Our field's name to the producer's path, as in title = "story.headline", or "" if it has none."""
        paths: dict[str, str] = getattr(self, kind.name)
        return paths


def is_time_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
