"""Matches the patterns of `rules.py` against a text's cues."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import Generic, TypeVar

from models.news.headlines.terms import CONCEPTS
from models.news.importance.cues import DERIVED

Result = TypeVar("Result")


class Patterns(Generic[Result]):
    """Each pattern is indexed by its first condition, so a text is tested against only a few."""

    def __init__(self, patterns: Iterable[tuple[str, Result]]) -> None:
        self._patterns: list[tuple[list[frozenset[str]], frozenset[str], Result]] = []
        self._by_cue: defaultdict[str, list[int]] = defaultdict(list)
        for number, (pattern, result) in enumerate(patterns):
            first, *others = (_cues(part) for part in pattern.split() if part[0] != "-")
            barred = frozenset(cue for part in pattern.split() if part[0] == "-" for cue in _cues(part[1:]))
            self._patterns.append((others, barred, result))
            for cue in first:
                self._by_cue[cue].append(number)

    def matches(self, cues: set[str]) -> list[Result]:
        """In the order of the patterns."""
        numbers = {number for cue in self._by_cue.keys() & cues for number in self._by_cue[cue]}
        return [
            result
            for others, barred, result in map(self._patterns.__getitem__, sorted(numbers))
            if barred.isdisjoint(cues) and not any(map(cues.isdisjoint, others))
        ]


def _cues(condition: str) -> frozenset[str]:
    """Those of which any one meets the condition."""
    if unknown := set(re.findall(r"\w+", condition)) - CONCEPTS - DERIVED:
        raise ValueError(f"the condition {condition} names no known concept: {min(unknown)}")
    left, *rest = re.split("(>>|>|~)", condition)
    if not rest:
        return frozenset(left.split("|"))
    operator, pairs = rest[0], list(product(left.split("|"), rest[1].split("|")))
    if operator == "~":
        return frozenset(cue for a, b in pairs for cue in (f"{a}>{b}", f"{b}>{a}"))
    return frozenset(f"{a}{operator}{b}" for a, b in pairs)
