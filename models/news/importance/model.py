"""Gives a story its importance and its kind of event."""

from models.news.headlines.terms import terms_of
from models.news.importance.builtin import Assessment, assess
from models.news.importance.cues import cues_of
from models.news.importance.passages import Passages


class ImportanceModel:
    def assess(self, passages: Passages) -> Assessment:
        importance, event = assess(cues_of(terms_of(passages.headline)), cues_of(terms_of(passages.lead)))
        return Assessment(round(importance, 3), event)
