"""A user's mutes and preferences: named values in their profile, of which the latest for each name stands.

Each value is a line of JSON, spread over as many facts as it needs. So it is stored, archived, repaired and
erased like any other fact.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from models.events.types import Article, Level, PreferenceChange, PreferenceValue
from models.users.corporate_actions import CorporateActions
from models.users.facts import FACT, PACKED, PREFERENCE, packed_facts

MAX_MUTES = 1_000  # Of stocks, and as many of sources.
MAX_DISMISSED = 200  # A story soon leaves the window, and its mute then has little left to do.
RECENT_DISMISSED = 10
_LIMITS = {"symbol": MAX_MUTES, "source": MAX_MUTES, "article_id": MAX_DISMISSED}


class StoredValue(NamedTuple):
    name: str
    value: PreferenceValue
    at: float
    sequence: int

    def precedence(self) -> tuple[float, int, int, str, str]:
        """At a tie the shorter wins, which is a mute over an unmute, or the fewer entitlements."""
        return self.at, self.sequence, -len(text := str(self.value)), text, self.name


@dataclass(frozen=True)
class Preferences:
    """None leaves a setting as [alerts] has it."""

    alerts: Level | None = None
    daily_cap: int | None = None
    quiet_hours: str | None = None  # Empty for none.
    time_zone: str | None = None
    languages: tuple[str, ...] = ()  # Empty allows all.
    entitlements: tuple[str, ...] = ()
    # What is muted, newest first.
    symbols: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    article_ids: tuple[str, ...] = ()
    dismissed: tuple[str, ...] = ()  # Those of `article_ids` that the ranker learns from.

    def entitled_to(self, article: Article) -> bool:
        return not article.entitlement or article.entitlement in self.entitlements


NO_PREFERENCES = Preferences()
_decoder = msgspec.json.Decoder(StoredValue)


def preference_facts(change: PreferenceChange) -> bytes:
    return _facts(StoredValue(name, value, change.at, change.sequence) for name, value in change.values)


def only_preferences(profile: bytes) -> bytes:
    """The part of a profile that outlasts an opt-out, and the expiry of the rest."""
    facts = np.frombuffer(profile, FACT)
    kept: bytes = facts[facts["kind"] == PREFERENCE].tobytes()
    return kept


def with_preferences_of(profile: bytes, other: bytes) -> bytes:
    """With any later values that another profile of the same user has."""
    if not (theirs := only_preferences(other)):
        return profile
    return (
        profile if compact_preferences(profile + theirs) == compact_preferences(profile) else profile + theirs
    )


def preferences_of(profile: bytes, actions: CorporateActions, now: float) -> Preferences:
    """A muted stock stays muted under each new symbol."""
    fields: dict[str, Any] = {}
    muted: dict[str, list[str]] = {target: [] for target in _LIMITS}
    for name, value, _, _ in _latest(profile, lambda symbol, at: actions.symbol_at(symbol, at, now)):
        target, _, subject = name.partition(":")
        if not subject:
            fields[name] = value
        elif value:
            muted[target].append(subject)
    fields |= {f"{target}s": tuple(names) for target, names in muted.items()}
    return Preferences(**fields, dismissed=fields["article_ids"][:RECENT_DISMISSED])


def compact_preferences(profile: bytes) -> bytes:
    """The values that stand. Beyond a limit the unmutes go first, and then the oldest mutes."""
    room, kept = dict(_LIMITS), []
    for one in sorted(_latest(profile), key=lambda one: not one.value):
        target = one.name.partition(":")[0]
        room[target] = room.get(target, 1) - 1
        if room[target] >= 0:
            kept.append(one)
    return _facts(kept)


def _latest(profile: bytes, renamed: Callable[[str, float], str] | None = None) -> Iterable[StoredValue]:
    """One for each name, newest first."""
    facts = np.frombuffer(profile, PACKED)
    stored = _decoder.decode_lines(facts["payload"][facts["kind"] == PREFERENCE].tobytes())
    latest: dict[str, StoredValue] = {}
    for one in sorted(stored, key=StoredValue.precedence, reverse=True):
        if renamed and one.name.startswith("symbol:"):
            one = one._replace(name=f"symbol:{renamed(one.name.removeprefix('symbol:'), one.at)}")
        latest.setdefault(one.name.casefold() if one.name.startswith("source:") else one.name, one)
    return latest.values()


def _facts(values: Iterable[StoredValue]) -> bytes:
    return b"".join(
        packed_facts(msgspec.json.encode(one) + b"\n", b" ", one.at, PREFERENCE) for one in values
    )
