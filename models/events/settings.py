"""How producers' records are read: the [events] table."""

from dataclasses import dataclass, field
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

SIDES = ("buy", "sell", "watch")
FIELDS = {
    "news": ("id", "published_at", "title", "body", "tickers", "url", "source", "updated_at", "retracted"),
    "trades": ("user_id", "symbol", "side", "at", "quantity", "id"),
    "clicks": ("user_id", "article_id", "at", "id"),
    "controls": ("action", "symbol", "user_id", "at"),
}


@dataclass(frozen=True)
class EventSettings:
    time_zone: str = "UTC"  # For times that name no zone.
    # For each topic, our field's name to the producer's path, as in title = "story.headline".
    # An empty path means that the producer has no such field.
    news: dict[str, str] = field(default_factory=dict)
    trades: dict[str, str] = field(default_factory=dict)
    clicks: dict[str, str] = field(default_factory=dict)
    controls: dict[str, str] = field(default_factory=dict)
    sides: dict[str, str] = field(default_factory=dict)  # The producer's word to ours, as in B = "buy".

    def __post_init__(self) -> None:
        if not is_time_zone(self.time_zone):
            raise ValueError(f"time_zone {self.time_zone!r} is not a zone such as 'Asia/Shanghai'")
        for topic, fields in FIELDS.items():
            for name in getattr(self, topic):
                if name not in fields:
                    raise ValueError(f"{topic} has no field {name!r}; its fields are {', '.join(fields)}")
        for word, side in self.sides.items():
            if side not in SIDES:
                raise ValueError(f"sides.{word} must be one of {', '.join(SIDES)}")


def is_time_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
