"""An inverted index of the live articles, with each list in the order that a new user would be shown it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, inlined, kernel
from models.ranking.index.entries import TAGS
from models.ranking.index.snapshot import WindowSnapshot

TOP_PER_STOCK = 12  # Further articles on a stock go to the end of `top`, so a burst leaves room for others.


class Postings(NamedTuple):
    """List k is `rows[starts[k]:starts[k + 1]]`.

    Each entity has one, of the articles that name it or a neighbour of it. After those come one for each
    centroid of the vector space.
    """

    top: Indices  # All the live articles.
    starts: Indices
    rows: Indices


class PostingsBuilder:
    def __init__(self, score: Callable[[WindowSnapshot], Floats]) -> None:
        """`score` gives each live article's score for a user of whom nothing is known."""
        self._score = score

    def of(self, window: WindowSnapshot) -> Postings:
        return window.cached(self._build)

    def _build(self, window: WindowSnapshot) -> Postings:
        index, ranked = window.index, window.live[np.argsort(-self._score(window))]
        return Postings(*_invert(index.entries, ranked, len(index.neighbours), len(index.space.regions)))


@inlined
def posting_list(postings: Postings, number: int) -> Indices:
    return postings.rows[postings.starts[number] : postings.starts[number + 1]]


@kernel
def _invert(
    entries: Records, ranked: Indices, entities: int, centroids: int
) -> tuple[Indices, Indices, Indices]:
    starts = np.zeros(entities + centroids + 2, np.int32)
    lists = np.full((len(ranked), TAGS + 1), -1, np.int32)  # Those that each article is on.
    per_stock, repeats = np.zeros(entities + 1, np.int32), np.zeros(len(ranked), np.bool_)
    seen = np.full(1024, -1, np.int64)  # The latest threads in the ranking, by their lowest bits.
    for i, row in enumerate(ranked):
        entry = entries[row]
        for j in range(TAGS):
            lists[i, j] = entry["tags"][j]
        if entry["centroid"] >= 0:
            lists[i, TAGS] = entities + entry["centroid"]
        for number in lists[i]:
            starts[number + 2] += number >= 0
        stock, thread = entry["subject"], entry["thread"]
        per_stock[stock] += 1
        repeats[i] = seen[thread % len(seen)] == thread or (stock >= 0 and per_stock[stock] > TOP_PER_STOCK)
        seen[thread % len(seen)] = thread
    # A counting sort. starts[k + 1] is list k's write position, and ends up as the start of list k + 1.
    starts = np.cumsum(starts).astype(np.int32)
    rows = np.empty(starts[-1], np.int32)
    for i, row in enumerate(ranked):
        for number in lists[i]:
            if number >= 0:
                rows[starts[number + 1]] = row
                starts[number + 1] += 1
    return np.concatenate((ranked[~repeats], ranked[repeats])), starts, rows
