"""The fields of the controls that concern one user: `mute`, `unmute` and `preferences`."""

import re
from collections.abc import Callable
from datetime import time
from typing import Any, get_args

from models.errors import InputError
from models.events.fields import id_of, items_of
from models.events.records import ControlRecord
from models.events.settings import is_time_zone
from models.events.types import Level, PreferenceValue

MAX_DAILY_CAP = 10_000
MAX_LIST_LENGTH = 200

_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{1,8}){0,4}")


def preference_values(record: ControlRecord) -> tuple[tuple[str, PreferenceValue], ...]:
    """The fields that a `preferences` control sets."""
    values = []
    for name, read in _READERS.items():
        value = getattr(record, name)
        if value is not None and (value != "" or name in _MAY_BE_EMPTY):
            values.append((name, read(value)))
    if not values:
        raise InputError(f"action: preferences needs at least one of {', '.join(_READERS)}")
    return tuple(values)


def quiet_span(hours: str) -> tuple[time, time]:
    """Raises ValueError, which says what they must be."""
    try:
        start, end = (time.fromisoformat(part.strip().zfill(5)) for part in hours.split("-"))
    except ValueError:
        raise ValueError('must be like "22:00-07:30"') from None
    if start == end or start.tzinfo or end.tzinfo:
        raise ValueError("must be two different times with no zone")
    return start, end


def _level(word: str) -> str:
    if (level := word.strip().lower()) not in get_args(Level):
        raise InputError(f"alerts: not one of {', '.join(get_args(Level))}")
    return level


def _daily_cap(value: float | str) -> int:
    whole = re.fullmatch(r"([0-9]{1,5})(?:\.0)?", str(value).strip())
    if not whole or int(whole[1]) > MAX_DAILY_CAP:
        raise InputError(f"daily_cap: not a whole number from 0 to {MAX_DAILY_CAP:,}")
    return int(whole[1])


def _quiet_hours(hours: str) -> str:
    if hours.strip().lower() in ("", "off", "none"):
        return ""
    try:
        return "-".join(f"{moment:%H:%M}" for moment in quiet_span(hours))
    except ValueError as error:
        raise InputError(f"quiet_hours: {error}") from None


def _time_zone(name: str) -> str:
    if not is_time_zone(name.strip()[:100]):
        raise InputError("time_zone: not a zone such as Asia/Shanghai")
    return name.strip()


def _languages(value: list[str] | str) -> tuple[str, ...]:
    tags = [
        str(tag).strip().lower().replace("_", "-") for tag in items_of(value, "languages", MAX_LIST_LENGTH)
    ]
    if not all(map(_LANGUAGE.fullmatch, tags)):
        raise InputError("languages: one is not a tag such as en or zh-Hans")
    return tuple(dict.fromkeys(tags))


def _entitlements(value: list[Any] | str) -> tuple[str, ...]:
    names = items_of(value, "entitlements", MAX_LIST_LENGTH)
    return tuple(dict.fromkeys(id_of(name, "entitlements") for name in names))


_READERS: dict[str, Callable[[Any], PreferenceValue]] = {
    "alerts": _level,
    "daily_cap": _daily_cap,
    "quiet_hours": _quiet_hours,
    "time_zone": _time_zone,
    "languages": _languages,
    "entitlements": _entitlements,
}
_MAY_BE_EMPTY = ("quiet_hours", "languages", "entitlements")
