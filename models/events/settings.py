"""How producers' records are read: the [events] table."""

from dataclasses import dataclass, field
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from models.events.expressions import getter
from models.events.kinds import EVENT_KINDS, EventKind, with_field_per_kind
from models.events.presets import PRESETS
from models.events.records import PositionRecord
from models.events.sides import SIDES, SKIP
from models.events.times import DateOrder


@dataclass(frozen=True)
@with_field_per_kind(dict[str, str], lambda _: field(default_factory=dict))
class EventSettings:
    time_zone: str = "UTC"  # For times that name no zone.
    date_order: DateOrder | None = None  # For dates such as 03/02/2026.
    decimal_mark: Literal[".", ","] | None = None  # For numbers such as 1.200.
    market: str | None = None  # Of symbols that name none: "CN", or a suffix such as "HK" or "L".
    encoding: str | None = None  # Of tables that are not Unicode.
    sides: dict[str, str] = field(default_factory=dict)  # The producer's word to ours, as in B = "buy".

    def __post_init__(self) -> None:
        if not is_time_zone(self.time_zone):
            raise ValueError(f"time_zone {self.time_zone!r} is not a zone such as 'Asia/Shanghai'")
        check_market_and_encoding(self.market, self.encoding)
        for kind in EVENT_KINDS:
            self.paths(kind)
        for word, side in self.sides.items():
            if side not in (*SIDES, SKIP):
                raise ValueError(f"sides.{word} must be one of {', '.join(SIDES)}, or {SKIP}")

    def paths(self, kind: EventKind) -> dict[str, str]:
        """Our field's name to the producer's path, as in title = "story.headline", or "" if it has none."""
        return checked_paths(kind, getattr(self, kind.name))


def checked_paths(kind: EventKind, table: dict[str, str]) -> dict[str, str]:
    """The table laid over its preset, if it names one. Raises ValueError for what is wrong in it."""
    paths, presets = dict(table), PRESETS.get(kind.name, {})
    if preset := paths.pop("preset", None):
        if preset not in presets:
            raise ValueError(f"{kind.name} has no preset {preset!r}; it has {', '.join(presets) or 'none'}")
        paths = presets[preset] | paths
    # A table of positions has one to a row, so their fields may be mapped too.
    fields = kind.fields + (PositionRecord.__struct_fields__ if kind.name == "positions" else ())
    for name, path in paths.items():
        if name not in (*fields, "where", "each"):
            raise ValueError(f"{kind.name} has no field {name!r}; its fields are {', '.join(fields)}")
        try:
            getter(path)
        except ValueError as error:
            raise ValueError(f"{kind.name}.{name}: {error}") from None
    return paths


def check_market_and_encoding(market: str | None, encoding: str | None) -> None:
    if market is not None and not (market.isascii() and market.isalpha()):
        raise ValueError('market must be "CN" or the suffix of an exchange, such as "HK"')
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is not one such as 'gbk' or 'big5'") from None


def is_time_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
