"""The default ranker: gather candidates, work out their signals, blend them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, kernel
from models.ranking.default.candidates import CO_READ_CANDIDATES, NOTE, Lists, co_read, gather, lists_of
from models.ranking.default.marks import MARK, mark, wipe
from models.ranking.default.matching import (
    match_co_reading,
    match_entities,
    match_text,
    match_user,
    match_vector,
)
from models.ranking.default.signals import ARTICLE_SIGNALS, SIGNALS
from models.ranking.readers import Readers, Tastes
from models.ranking.view import Shortlist, View
from models.ranking.window.words import TERMS
from models.registry.model import Model

CHUNK = 32  # Users at a time, so that their signals are still in the cache when they are blended.


class Candidates(NamedTuple):
    counts: Indices  # (users,)
    rows: Indices
    signals: Floats  # (rows, SIGNALS). Overwritten by the next chunk.


class Scratch(NamedTuple):
    marks: Records
    notes: Records
    terms: Floats
    signals: Floats


class Default:
    def __init__(self, model: Model, ties: Records, budget: int) -> None:
        """`budget` is the most candidates for one feed. A window that fits in it is scored whole."""
        self._network, self._regions = model.blend.network, model.space.regions
        self._ties, self._budget = ties, budget
        self._scratch = Scratch(
            np.zeros(len(ties), MARK),
            np.zeros(0, NOTE),
            np.zeros(TERMS, np.float32),
            np.zeros((CHUNK * budget, SIGNALS), np.float32),
        )
        self._listed: tuple[View, Lists] | None = None
        self._served = 0

    def shortlist(self, view: View, readers: Readers) -> Shortlist:
        chunks = [(c.counts, c.rows, self._network.score(c.signals)) for c in self.candidates(view, readers)]
        counts, rows, scores = map(np.concatenate, zip(*chunks, strict=True))
        return Shortlist(np.concatenate(([0], counts.cumsum()), dtype=np.int32), rows, scores)

    def candidates(self, view: View, readers: Readers) -> Iterator[Candidates]:
        catalogue, users = view.catalogue, len(readers.user_ids)
        lists = self._lists(view)
        regions = len(self._ties) + (readers.vectors @ self._regions.T).argmax(axis=1)
        for first in range(0, users, CHUNK):
            counts, rows = _candidates(
                first, min(first + CHUNK, users), self._served, self._budget, view.now,
                readers.tastes, readers.vectors, regions,
                lists, catalogue.entries, catalogue.sketches, catalogue.rows, view.heat.table, self._ties,
                self._scratch,
            )  # fmt: skip
            self._served += len(counts)
            yield Candidates(counts, rows, self._scratch.signals[: len(rows)])

    def _lists(self, view: View) -> Lists:
        """The part of the score that is the same for everyone is worked out once to a view."""
        if self._listed is None or self._listed[0] is not view:
            entries = view.catalogue.entries
            signals = np.zeros((len(view.live), SIGNALS), np.float32)
            signals[:, :ARTICLE_SIGNALS] = view.signals
            ranked = view.live[np.argsort(-self._network.score(signals))]
            self._listed = view, Lists(*lists_of(entries, ranked, len(self._ties), len(self._regions)))
            if len(self._scratch.notes) != len(entries):
                self._scratch = self._scratch._replace(notes=np.zeros(len(entries), NOTE))
        return self._listed[1]


@kernel
def _candidates(
    first: int,
    last: int,
    served: int,
    budget: int,
    now: float,
    tastes: Tastes,
    user_vectors: Floats,
    regions: Indices,
    lists: Lists,
    entries: Records,
    sketches: Records,
    rows_by_key: Records,
    heat: Records,
    ties: Records,
    scratch: Scratch,
) -> tuple[Indices, Indices]:
    marks, notes, terms, signals = scratch
    counts, rows, total = np.zeros(last - first, np.int32), np.empty((last - first) * budget, np.int32), 0
    for user in range(first, last):
        interests = tastes.interests[tastes.interest_starts[user] : tastes.interest_starts[user + 1]]
        reads = tastes.reads[tastes.read_starts[user] : tastes.read_starts[user + 1]]
        # Notes are signed with a number that no earlier user had, which saves wiping them.
        ticket = served + user - first + 1
        for read in reads:
            notes[read["row"]]["taken_by"] = ticket

        mark(marks, interests, ties)
        own = rows[total : total + budget]
        found = co_read(ticket, reads, heat, rows_by_key, entries, notes, own[:CO_READ_CANDIDATES])
        region = regions[user] if len(interests) else -1
        found = gather(ticket, interests, region, lists, entries, ties, marks, notes, own, found)

        own, out = own[:found], signals[total : total + found]
        match_user(tastes.users[user], reads, now, own, entries, out)
        match_co_reading(ticket, notes, own, out)
        match_entities(marks, ties, own, entries, out)
        match_vector(user_vectors[user], sketches, own, out)
        match_text(reads, terms, own, entries, out)
        wipe(marks, interests, ties)
        counts[user - first], total = found, total + found
    return counts, rows[:total]
