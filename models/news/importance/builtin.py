"""Importance by the built-in rules alone, which needs no training."""

from typing import NamedTuple

from models.news.importance import rules
from models.news.importance.patterns import Patterns
from models.news.importance.scale import IMPORTANT, shifted


class Assessment(NamedTuple):
    importance: float
    event: str

    @property
    def is_commentary(self) -> bool:
        """It reports nothing new about a company, though it may well appear on a day when much happens."""
        repeats_rating = self.event == "rating" and self.importance < VAGUE / 2
        return repeats_rating or self.event in ("opinion", "preview", "routine", "market", "macro")


UNKNOWN = Assessment(0.12, "other")
# Bad news is often headed "Company provides an update". Under so vague a headline a grave event in the lead
# counts, though for less, in log odds, since it may be background.
VAGUE, GRAVE, IN_THE_LEAD = 0.35, 0.6, -0.4
UNNAMED = -0.9  # For a story whose only tie to a listed company is a provider's ticker, if it has any.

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
    causes = [each for each in events if each.event != "move" and each.importance >= IMPORTANT]
    if (
        max(events, default=UNKNOWN).importance < VAGUE
        and "company" in lead
        and not _COMMENTARY.matches(lead)
    ):
        doubt = IN_THE_LEAD + sum(_DISCOUNTS.matches(lead))
        grave = (each for each in _EVENTS.matches(lead) if each.importance >= GRAVE)
        events += [Assessment(shifted(importance, doubt), event) for importance, event in grave]
    otherwise = _OTHERWISE.matches(headline)
    if events:
        best, doubt = max(events), sum(_DISCOUNTS.matches(headline))
        if "company" not in headline | lead and best.event != "macro":
            doubt += UNNAMED
        importance = shifted(best.importance, doubt)
        if importance > UNKNOWN.importance or not otherwise:
            return Assessment(importance, max(causes or events).event)
    return otherwise[0] if otherwise else UNKNOWN
