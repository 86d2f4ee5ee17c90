"""Feature groups, and the matrix that a set of them fills for a batch of candidates."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np

from models.arrays import Floats, Indices, leaf
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.request import Candidates, Context


class FeatureGroup(Protocol):
    @property
    def priors(self) -> Sequence[tuple[str, float]]:
        """Each feature's name, and its weight in log odds until one is learned. Models store the name."""


class ArticleFeatureGroup(FeatureGroup, Protocol):
    """Features that are the same for every user. They also order the lists that retrievers take from."""

    def compute(self, window: WindowSnapshot, out: Floats) -> None:
        """Fill `out`, of shape (its features, live articles)."""


class PairFeatureGroup(FeatureGroup, Protocol):
    """Features of a user and an article."""

    def compute(self, context: Context, candidates: Candidates, out: Floats) -> None:
        """Fill `out`, of shape (its features, candidates)."""


Group = TypeVar("Group", bound=FeatureGroup)


class FeatureSet:
    def __init__(self, article: Sequence[ArticleFeatureGroup], pair: Sequence[PairFeatureGroup]) -> None:
        priors = [prior for group in (*article, *pair) for prior in group.priors]
        self.priors, self.names = dict(priors), tuple(name for name, _ in priors)
        if len(self.priors) < len(priors):
            raise ValueError(f"two features are named {max(self.names, key=self.names.count)}")
        self._article_count = sum(len(group.priors) for group in article)
        self._article, self._pair = list(_laid_out(article, 0)), list(_laid_out(pair, self._article_count))

    def of_articles(self, window: WindowSnapshot) -> Floats:
        """Shape (article features, live articles). They are the first of `names`."""
        return window.cached(self._compute_articles)

    def of_candidates(self, context: Context, candidates: Candidates) -> Floats:
        """Shape (features, candidates), in the order of `names`."""
        out = np.empty((len(self.names), len(candidates.rows)), np.float32)
        _gather(self.of_articles(context.window), context.window.places, candidates.rows, out)
        for group, own in self._pair:
            group.compute(context, candidates, out[own])
        return out

    def _compute_articles(self, window: WindowSnapshot) -> Floats:
        out = np.empty((self._article_count, len(window.live)), np.float32)
        for group, own in self._article:
            group.compute(window, out[own])
        return out


def _laid_out(groups: Sequence[Group], start: int) -> Iterator[tuple[Group, slice]]:
    for group in groups:
        yield group, slice(start, start + len(group.priors))
        start += len(group.priors)


@leaf
def _gather(table: Floats, places: Indices, rows: Indices, out: Floats) -> None:
    for feature in range(len(table)):
        values, gathered = table[feature], out[feature]
        for i in range(len(rows)):
            gathered[i] = values[np.uint32(places[np.uint32(rows[i])])]  # Unsigned: no check for negatives.
