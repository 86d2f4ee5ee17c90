"""An inverted index of the live articles, with each list in the order that a new user would be shown it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, inlined, kernel, leaf
from models.ranking.index.entries import TAGS, link_at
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
        return Postings(
            *_invert(index.entries, index.overflow, ranked, len(index.neighbours), len(index.space.regions))
        )


@inlined
def posting_list(postings: Postings, number: int) -> Indices:
    return postings.rows[postings.starts[number] : postings.starts[number + 1]]


@kernel
def _invert(
    entries: Records, overflow: Records, ranked: Indices, entities: int, centroids: int
) -> tuple[Indices, Indices, Indices]:
    starts = np.zeros(entities + centroids + 2, np.int32)
    room = 0
    for row in ranked:
        room += TAGS + 1 + entries[row]["links"]
    lists, ends = np.empty(room, np.int32), np.zeros(len(ranked) + 1, np.int32)  # Those that each is on.
    per_stock, repeats = np.zeros(entities + 1, np.int32), np.zeros(len(ranked), np.bool_)
    seen = np.full(1024, -1, np.int64)  # The latest threads in the ranking, by their lowest bits.
    for i, row in enumerate(ranked):
        entry = entries[row]
        ends[i + 1] = _lists_of(entry, overflow, entities, lists, ends[i])
        for place in range(ends[i], ends[i + 1]):
            starts[lists[place] + 2] += 1
        stock, thread = entry["subject"], entry["thread"]
        per_stock[stock] += 1
        repeats[i] = seen[thread % len(seen)] == thread or (stock >= 0 and per_stock[stock] > TOP_PER_STOCK)
        seen[thread % len(seen)] = thread
    # A counting sort. starts[k + 1] is list k's write position, and ends up as the start of list k + 1.
    starts = np.cumsum(starts).astype(np.int32)
    rows = np.empty(starts[-1], np.int32)
    for i, row in enumerate(ranked):
        for place in range(ends[i], ends[i + 1]):
            rows[starts[lists[place] + 1]] = row
            starts[lists[place] + 1] += 1
    return np.concatenate((ranked[~repeats], ranked[repeats])), starts, rows


@leaf
def _lists_of(entry: Records, overflow: Records, entities: int, lists: Indices, start: int) -> int:
    """Writes the numbers of an article's lists from `start` on, and gives where they end."""
    end = start
    while end - start < TAGS and entry["tags"][end - start] >= 0:
        lists[end], end = entry["tags"][end - start], end + 1
    tags = end - start
    # Only a full row of tags can have left out an entity that the article names.
    for j in range(entry["links"] if tags == TAGS else 0):
        entity, listed = link_at(entry, overflow, j)[0], False
        for nth in range(TAGS):
            listed |= entry["tags"][nth] == entity
        if not listed:
            lists[end], end = entity, end + 1
    if entry["centroid"] >= 0:
        lists[end], end = entities + entry["centroid"], end + 1
    return end
