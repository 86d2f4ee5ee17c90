"""Splits and renames, which change everybody's positions. They are applied when a profile is read."""

from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from operator import attrgetter

import numpy as np

from models.arrays import Records
from models.events.keys import key_of
from models.events.types import Rule
from models.users.ledger import STEP


class CorporateActions:
    """The order in which they are added makes no difference."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.symbols: dict[int, str] = {}  # Those that renames lead to, by key.
        self._rules: dict[tuple[str, str, float], Rule] = {}
        self._times: list[float] = []
        self._added = self._renames_added = 0
        self._steps: Records | None = None
        self._renames: list[Rule] | None = None
        for rule in rules:
            self.add(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def add(self, rule: Rule) -> bool:
        """A second one for the same symbol and time corrects the first. False if nothing changes."""
        known = self._rules.get(key := (rule.kind, rule.subject, rule.at))
        if known and (known.sequence, known.to, known.ratio) >= (rule.sequence, rule.to, rule.ratio):
            return False
        self._rules[key], self._steps = rule, None
        self._added += 1
        insort(self._times, rule.at)
        if rule.kind == "rename":
            self._renames, self._renames_added = None, self._renames_added + 1
            self.symbols[key_of(rule.to)] = rule.to
        return True

    @property
    def steps(self) -> Records:
        """The table that the ledger reads."""
        if self._steps is None:
            ordered = enumerate(sorted(self._unranked_steps()))
            steps = np.array([(key, rank, at, *rest) for rank, (at, _, key, *rest) in ordered], STEP)
            self._steps = steps[np.lexsort((steps["rank"], steps["key"]))]
        return self._steps

    @property
    def renames(self) -> list[Rule]:
        """In time order."""
        if self._renames is None:
            renames = (rule for rule in self if rule.kind == "rename" and rule.to != rule.subject)
            self._renames = sorted(renames, key=attrgetter("at", "subject"))
        return self._renames

    def version(self, now: float) -> tuple[int, int]:
        """It changes when an action is added, and when the time of one comes."""
        return self._added, bisect_right(self._times, now)

    def renames_version(self, now: float) -> tuple[int, int]:
        """The same for renames alone."""
        return self._renames_added, bisect_right(self.renames, now, key=attrgetter("at"))

    def symbol_at(self, symbol: str, since: float, now: float) -> str:
        """The present symbol of the stock that had this one at `since`."""
        for rule in self.renames:
            if rule.subject == symbol and since < rule.at <= now:
                symbol, since = rule.to, rule.at
        return symbol

    def stand_ins(self, listed: Callable[[str], bool], now: float) -> dict[str, str]:
        """For symbols that a master lacks, the earlier or later symbol under which it lists the stock."""
        pairs = [(rule.to, rule.subject) for rule in self.renames if rule.at <= now]
        pairs += [(rule.subject, rule.to) for rule in reversed(self.renames) if rule.at > now]
        found: dict[str, str] = {}
        for symbol, other in pairs:
            if not listed(symbol) and (stand_in := other if listed(other) else found.get(other)):
                found.setdefault(symbol, stand_in)
        return found

    def _unranked_steps(self) -> Iterator[tuple[float, int, int, int, int, int]]:
        """Each with its time and its turn among the steps of that time."""
        arrivals = {(rule.to, rule.at) for rule in self if rule.kind == "rename"}
        for rule in self:
            key, ratio = key_of(rule.subject), Fraction(rule.ratio).as_integer_ratio()
            if rule.kind == "split":
                # A split that comes with a new ticker may be announced under either symbol.
                yield rule.at, 3 if (rule.subject, rule.at) in arrivals else 0, key, key, *ratio
            else:
                # Renames of one time happen at once, as when two share classes swap tickers. So each goes
                # by way of a key that no symbol has.
                yield rule.at, 1, key, ~key, *ratio
                yield rule.at, 2, ~key, key_of(rule.to), 1, 1
