"""Filters that narrow a list to what one request asked for."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Records
from models.events.keys import key_of
from models.ranking.index.labels import source_key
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
    sources: frozenset[str]
    explanation = "It is from another source."

    def exclude(self, context: Context, excluded: Records) -> None:
        _keep_only("source", list(map(source_key, self.sources)), context, excluded)


@dataclass(frozen=True)
class InLanguageFilter:
    languages: frozenset[str]  # Primary tags.
    explanation = "It is in another language."

    def exclude(self, context: Context, excluded: Records) -> None:
        _keep_only("language", list(map(key_of, self.languages)), context, excluded)


def _keep_only(label: str, keys: list[int], context: Context, excluded: Records) -> None:
    live = context.window.live
    add_rows(excluded, live[~np.isin(context.window.index.labels[label][live], keys)])
