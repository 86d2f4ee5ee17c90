"""The kinds of event that producers send.

Topics, settings, files, schemas, archive tables, metrics and agents are all made from this table. A new
kind is an entry here, with its record, its event and its `Decoder` method. If it is a user's activity, it
also joins `Activity`, `Log` and `Events`, and models/users/profile.py says what it adds to a profile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from models.events import records
from models.events.types import (
    AccountSnapshot,
    Activity,
    Click,
    Control,
    Impression,
    News,
    PreferenceChange,
    Trade,
)

Settings = TypeVar("Settings", bound=type)

DAY = 86400


@dataclass(frozen=True)
class EventKind:
    name: str  # Of its topic, its file, its table under [events] and its table in the archive.
    record: type[Struct]  # As producers write it.
    event: type[Struct]
    decoder: str  # The method of `Decoder` that reads it.
    partitioned: bool = True  # Otherwise its topic has one partition, which keeps the order of sending.
    expires: bool = True  # From the archive.
    forms: tuple[dict[str, Any], ...] = ()  # If a record has several forms, the JSON Schema of each.
    # For a user's activity only.
    identity: tuple[str, ...] = ()  # A user's events that agree on these and on the UTC day are one.
    burst: int = 0  # So many from one user in a batch are no flood.

    @property
    def file_name(self) -> str:
        return f"{self.name}.jsonl"

    @property
    def fields(self) -> tuple[str, ...]:
        return self.record.__struct_fields__

    @cached_property
    def identify(self) -> Callable[[Activity], Any]:
        return attrgetter(*self.identity)


NEWS = EventKind("news", records.NewsRecord, News, "news", forms=records.NEWS_FORMS)
CONTROLS = EventKind(
    "controls", records.ControlRecord, Control, "control", partitioned=False, forms=records.CONTROL_FORMS
)
# In the order that files are published. Controls go first, so that nothing which they forbid is shown.
EVENT_KINDS = (
    CONTROLS,
    NEWS,
    EventKind(
        "positions",
        records.PositionsRecord,
        AccountSnapshot,
        "snapshot",
        expires=False,
        identity=("id",),
        burst=2,  # Each can be large, and a burst travels in one record.
    ),
    EventKind(
        "trades", records.TradeRecord, Trade, "trade", expires=False, identity=("id", "symbol"), burst=250
    ),
    EventKind("clicks", records.ClickRecord, Click, "click", identity=("id",), burst=50),
    EventKind("impressions", records.ImpressionRecord, Impression, "impression", identity=("id",), burst=20),
)
# These come as controls, so they have no topic or file of their own.
PREFERENCES = EventKind(
    "preferences",
    records.ControlRecord,
    PreferenceChange,
    "control",
    expires=False,
    identity=("id",),
    burst=20,
)
KIND_NAMED = {kind.name: kind for kind in EVENT_KINDS}
KIND_OF: dict[type, EventKind] = {kind.event: kind for kind in (*EVENT_KINDS, PREFERENCES)}
ACTIVITY_KINDS = tuple(kind for kind in KIND_OF.values() if kind.identity)


def repeat_key(event: Activity) -> tuple[str, int, Any]:
    """Equal for two events of one user if the second is a repeat of the first."""
    kind = KIND_OF[type(event)]
    return kind.name, int(event.at // DAY), kind.identify(event)


def with_field_per_kind(annotation: Any, default: Callable[[str], Any]) -> Callable[[Settings], Settings]:
    """Gives a class a field named for each kind, before `dataclass` reads it."""

    def add_fields(cls: Settings) -> Settings:
        cls.__annotations__ = cls.__annotations__ | dict.fromkeys(KIND_NAMED, annotation)
        for name in KIND_NAMED:
            setattr(cls, name, default(name))
        return cls

    return add_fields
