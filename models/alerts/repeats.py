"""Restraint on repeated alerts about one stock: one event brings days of coverage, in many threads."""

from typing import NamedTuple

from models.alerts.history import PastAlert
from models.news.threads.changes import is_development, is_reaction, is_reversal, is_warning

REPEAT_SECONDS = 18 * 3600.0  # From an event after one close, through the next day's coverage of it.
LONG_REPEAT_SECONDS = 72 * 3600.0  # Results and deals are written up for days.

EARNINGS = frozenset(("results", "guidance"))
WITH_EARNINGS = frozenset(("buyback", "dividend", "restructuring"))  # Often part of the same release.
# Kinds that mostly follow from some other event.
REACTIONS = frozenset(("move", "rating", "opinion", "preview", "market", "routine", "other"))


class NewStory(NamedTuple):
    title: str
    event: str
    breaking: bool


def repeats(new: NewStory, past: PastAlert, now: float) -> bool:
    """Whether `new` adds too little to an alert on the same stocks."""
    after_earnings = past.event in EARNINGS
    follows = new.event in EARNINGS or new.event in REACTIONS
    lasting = (follows and after_earnings) or new.event == past.event == "deal"
    if now - past.at >= (LONG_REPEAT_SECONDS if lasting else REPEAT_SECONDS):
        return False
    title = past.alert.title if past.alert else ""
    if after_earnings and new.event in WITH_EARNINGS:
        return not (new.breaking or is_warning(new.title))
    if not follows:
        if new.event == past.event:
            return not is_development(title, new.title)
        return not new.breaking and is_reaction(new.title)
    if is_reversal(title, new.title):
        return False
    escalates = new.breaking and not past.breaking
    if new.event in REACTIONS:
        return not (escalates and new.event == "other")
    # A warning is news even to someone who was told of the results.
    if escalates and new.event == "guidance" and is_warning(new.title):
        return False
    return after_earnings or past.event == "move"
