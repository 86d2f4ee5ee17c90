"""What a profile's facts add up to: a position in each symbol, and the articles read."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Indices, Records, kernel, leaf
from models.events.keys import key_of
from models.users.corporate_actions import CorporateActions
from models.users.facts import READ, TALLY, facts_of
from models.users.feedback import Feedback, feedback_of
from models.users.ledger import EFFECT, SHELL_GAPS, fold, hash_table, most_facts
from models.users.preferences import Preferences, preferences_of

READING = np.dtype([("key", "i8"), ("last", "f8")])
KNOWN_PREFERENCES = 1 << 15  # Users whose preferences are kept parsed.
_NO_EFFECTS = np.empty(0, EFFECT)


class Histories(NamedTuple):
    """A batch of users. User i has `positions[position_starts[i]:position_starts[i + 1]]`, and so on."""

    position_starts: Indices
    positions: Records  # Of ledger.POSITION: each symbol that they ever traded, or hold or watch now.
    reading_starts: Indices
    readings: Records  # One to an article, newest first.


def histories_of(profiles: Sequence[bytes], actions: CorporateActions, now: float) -> Histories:
    return _histories(*facts_of(profiles), actions, now)


def _histories(facts: Records, starts: Indices, actions: CorporateActions, now: float) -> Histories:
    positions = fold(facts, facts.view(TALLY), starts, actions.steps, float(now), _NO_EFFECTS)
    return Histories(*positions, *_readings(facts, starts))


class HistoryReader:
    """Histories for one model, whose master may list a stock under the symbol that it had before a rename."""

    def __init__(self, actions: CorporateActions, listed: Callable[[str], bool]) -> None:
        self._actions, self._listed = actions, listed
        self._version: tuple[int, int] | None = None
        self._keys = self._stand_ins = np.zeros(0, np.int64)
        self._last: tuple[Sequence[bytes], Histories, Feedback] | None = None
        self._symbols: dict[str, str] = {}
        self._now = 0.0
        self._preferences = lru_cache(KNOWN_PREFERENCES)(self._read_preferences)

    def read(self, profiles: list[bytes], now: float) -> tuple[Histories, Feedback]:
        """The last result is kept, because a batch is asked about several times in a row."""
        self._follow_actions(now)
        if self._last is None or profiles != self._last[0]:
            facts, starts = facts_of(profiles)
            histories = _histories(facts, starts, self._actions, now)
            self._last = profiles, histories, feedback_of(facts, starts, self._preferences)
            for name in ("key", "underlying") if len(self._keys) else ():
                keys = histories.positions[name]
                rows = np.searchsorted(self._keys, keys) % len(self._keys)
                keys[:] = np.where(self._keys[rows] == keys, self._stand_ins[rows], keys)
        return self._last[1:]

    def listed_symbol(self, symbol: str, since: float, now: float) -> str:
        """The model's symbol for the stock that had this one at `since`."""
        self._follow_actions(now)
        symbol = self._actions.symbol_at(symbol, since, now)
        return self._symbols.get(symbol, symbol)

    def _follow_actions(self, now: float) -> None:
        if self._version != (version := self._actions.version(now)):
            self._symbols = self._actions.stand_ins(self._listed, now)
            pairs = sorted((key_of(one), key_of(other)) for one, other in self._symbols.items())
            self._keys, self._stand_ins = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
            self._version, self._now, self._last = version, now, None
            self._preferences.cache_clear()

    def _read_preferences(self, facts: bytes) -> Preferences:
        found = preferences_of(facts, self._actions, self._now)
        if not self._symbols:
            return found
        return replace(found, symbols=tuple(self._symbols.get(symbol, symbol) for symbol in found.symbols))


def open_positions(profiles: Sequence[bytes], actions: CorporateActions) -> Flags:
    """Whether each user is long or short in anything."""
    facts, starts = facts_of(profiles)
    starts, positions = fold(facts, facts.view(TALLY), starts, actions.steps, time.time(), _NO_EFFECTS)
    held_before = np.concatenate(([0], positions["held"].cumsum()))
    return np.diff(held_before[starts]) > 0


@kernel
def _readings(facts: Records, starts: Indices) -> tuple[Indices, Records]:
    readings, reading_starts = np.empty(len(facts), READING), np.zeros_like(starts)
    # A hash table of rows of `readings`. Those of earlier users are below `first`, and count as empty.
    rows = hash_table(most_facts(starts))
    found = 0
    for user in range(len(starts) - 1):
        first, in_order = found, True
        for place in range(starts[user + 1] - 1, starts[user] - 1, -1):
            fact = facts[place]
            if fact["kind"] != READ:
                continue
            slot = fact["key"] & (len(rows) - 1)
            while rows[slot] >= first and readings[rows[slot]]["key"] != fact["key"]:
                slot = (slot + 1) & (len(rows) - 1)
            if rows[slot] < first:
                in_order &= found == first or fact["at"] < readings[found - 1]["last"]
                readings[found]["key"], readings[found]["last"] = fact["key"], fact["at"]
                rows[slot], found = found, found + 1
            elif fact["at"] > readings[rows[slot]]["last"]:
                readings[rows[slot]]["last"], in_order = fact["at"], False
        if not in_order:
            _newest_first(readings[first:found])
        reading_starts[user + 1] = found
    return reading_starts, readings[:found]


@leaf
def _newest_first(readings: Records) -> None:
    for gap in SHELL_GAPS:
        for nth in range(gap, len(readings)):
            last, key, slot = readings[nth]["last"], readings[nth]["key"], nth
            while slot >= gap and (readings[slot - gap]["last"], key) < (last, readings[slot - gap]["key"]):
                readings[slot], slot = readings[slot - gap], slot - gap
            readings[slot]["last"], readings[slot]["key"] = last, key
