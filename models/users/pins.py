"""Stories that editors have pinned, for everyone or for the holders of a symbol."""

from bisect import bisect_right, insort
from collections.abc import Iterator
from math import inf

from models.events.types import Rule


class Pins:
    """The order in which pins and unpins are added makes no difference."""

    def __init__(self) -> None:
        self._rules: set[Rule] = set()
        self._times: list[float] = []  # At which one starts or ends.
        self._version: tuple[int, int] | None = None
        self._in_force: tuple[Rule, ...] = ()

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def add(self, rule: Rule) -> bool:
        if rule in self._rules:
            return False
        self._rules.add(rule)
        insort(self._times, rule.at)
        insort(self._times, rule.until or inf)
        return True

    def in_force(self, now: float) -> tuple[Rule, ...]:
        """The latest first. An unpin that names no symbol ends every pin of its story."""
        if self._times and self._version != (version := (len(self._times), bisect_right(self._times, now))):
            # One with no time of its own holds from when it is known, so in a replay throughout.
            begun = (rule for rule in self._rules if rule.undated or rule.at <= now)
            standing: dict[str, dict[str, Rule]] = {}
            for rule in sorted(begun, key=_order):
                of_story = standing.setdefault(rule.subject, {})
                if not rule.active and not rule.symbol:
                    of_story.clear()
                of_story[rule.symbol] = rule
            latest = (rule for of_story in standing.values() for rule in of_story.values())
            pins = (rule for rule in latest if rule.active and now < (rule.until or inf))
            self._version, self._in_force = version, tuple(sorted(pins, key=_order, reverse=True))
        return self._in_force

    def changes(self, now: float) -> Iterator[tuple[str, float]]:
        """Each time so far at which a pin started or ended, with its story's id."""
        for rule in self._rules:
            yield from ((rule.subject, at) for at in (rule.at, rule.until) if 0 < at <= now)


def _order(rule: Rule) -> tuple[float, int, bool, float, str, str]:
    """Of a pin and an unpin at one time, the unpin is the later."""
    return rule.at, rule.sequence, not rule.active, rule.until, rule.subject, rule.symbol
