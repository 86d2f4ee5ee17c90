"""Importance by the built-in rules alone, which needs no training."""

from typing import NamedTuple

from models.news.importance import rules
from models.news.importance.patterns import Patterns
from models.news.importance.scale import shifted


class Assessment(NamedTuple):
    importance: float
    event: str


UNKNOWN = Assessment(0.12, "other")
IN_THE_LEAD = -0.7  # In log odds, for an event that the headline leaves out: it may be background.

_COMMENTARY, _EVENTS, _OTHERWISE = (
    Patterns((pattern, Assessment(importance, event)) for event, importance, pattern in table)
    for table in (rules.COMMENTARY, rules.EVENTS, rules.OTHERWISE)
)
_DISCOUNTS = Patterns((pattern, odds) for odds, pattern in rules.DISCOUNTS)


def assess(headline: set[str], lead: set[str]) -> Assessment:
    """From the cues of each."""
    if commentary := _COMMENTARY.matches(headline):
        return commentary[0]
    events = _EVENTS.matches(headline)
    # A move of the price is named for its cause, where the headline gives one.
    causes = [each for each in events if each.event != "move" and each.importance >= 0.5]
    if lead and not causes and not _COMMENTARY.matches(lead):
        doubt = IN_THE_LEAD + sum(_DISCOUNTS.matches(lead))
        events += [Assessment(shifted(value, doubt), event) for value, event in _EVENTS.matches(lead)]
    otherwise = _OTHERWISE.matches(headline)
    if events:
        importance = shifted(max(events).importance, sum(_DISCOUNTS.matches(headline)))
        if importance > UNKNOWN.importance or not otherwise:
            return Assessment(importance, max(causes or events).event)
    return otherwise[0] if otherwise else UNKNOWN
