"""Splits and renames, which change everybody's positions. They are applied when a profile is read."""

from collections.abc import Iterable, Iterator

from models.events.types import Rule


class CorporateActions:
    """The order in which they are added makes no difference."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._rules: dict[tuple[str, str, float], Rule] = {}
        for rule in rules:
            self.add(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def add(self, rule: Rule) -> bool:
        """A second one for the same symbol and time corrects the first. False if nothing changes."""
        known = self._rules.get(key := (rule.kind, rule.subject, rule.at))
        if known and (known.sequence, known.to, known.ratio) >= (rule.sequence, rule.to, rule.ratio):
            return False
        self._rules[key] = rule
        return True
