"""Filters that narrow a list to what one request asked for."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Records
from models.events.keys import key_of
from models.news.text.language import language_of
from models.ranking.request import Context
from models.ranking.row_sets import add_rows


def relevance_of(context: Context) -> Floats:
    """Shape (live articles,). Ask for it through `context.cached`."""
    relevance = context.request.relevance
    return relevance(context.window) if relevance else np.ones(len(context.window.live), np.float32)


class RelevanceFilter:
    explanation = "It is not what the request asked for."

    def exclude(self, context: Context, excluded: Records) -> None:
        if context.request.relevance:
            add_rows(excluded, context.window.live[context.cached(relevance_of) <= 0])


@dataclass(frozen=True)
class SourceFilter:
    sources: frozenset[str]  # Casefolded.
    explanation = "It is from another source."

    def exclude(self, context: Context, excluded: Records) -> None:
        live = context.window.live
        own = [key_of(a.source.casefold()) for a in context.window.index.articles_at(live)]
        add_rows(excluded, live[~np.isin(own, list(map(key_of, self.sources)))])


@dataclass(frozen=True)
class InLanguageFilter:
    languages: frozenset[str]  # Primary tags.
    explanation = "It is in another language."

    def exclude(self, context: Context, excluded: Records) -> None:
        live = context.window.live
        own = [key_of(language_of(a)) for a in context.window.index.articles_at(live)]
        add_rows(excluded, live[~np.isin(own, list(map(key_of, self.languages)))])
