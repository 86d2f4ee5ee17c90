"""The candidates gathered so far for a batch of users, which retrievers add to in turn."""

from typing import NamedTuple, Protocol

import numpy as np

from models.arrays import Indices, Records, kernel, leaf
from models.ranking.request import Candidates, Context
from models.ranking.row_sets import add_row, has_row


class CandidatePool(NamedTuple):
    rows: Indices  # (users, budget). User i has the first `counts[i]`.
    counts: Indices
    unavailable: Records  # Row sets: what was filtered out, or is in the pool already.

    @classmethod
    def empty(cls, excluded: Records, budget: int) -> "CandidatePool":
        return cls(np.empty((len(excluded), budget), np.int32), np.zeros(len(excluded), np.int32), excluded)

    def candidates(self) -> Candidates:
        return Candidates(*_flatten(self.rows, self.counts))


class Retriever(Protocol):
    @property
    def source(self) -> str:
        """Where its candidates come from, to follow "It is a candidate from"."""

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        """Add live rows with `take`. Earlier retrievers have first call on the budget."""


@leaf
def take(pool: CandidatePool, user: int, rows: Indices, quota: int) -> None:
    """Add the first `quota` available rows to the user's candidates, as far as the budget allows."""
    most = min(pool.counts[user] + quota, pool.rows.shape[1])
    for row in rows:
        if pool.counts[user] >= most:
            break
        take_row(pool, user, row)


@leaf
def take_row(pool: CandidatePool, user: int, row: int) -> None:
    count = pool.counts[user]
    if count < pool.rows.shape[1] and not has_row(pool.unavailable, user, row):
        add_row(pool.unavailable, user, row)
        pool.rows[user, count], pool.counts[user] = row, count + 1


@leaf
def take_for_all(pool: CandidatePool, rows: Indices, quota: int) -> None:
    for user in range(len(pool.counts)):
        take(pool, user, rows, quota)


@kernel
def _flatten(rows: Indices, counts: Indices) -> tuple[Indices, Indices]:
    starts, flat = np.zeros(len(counts) + 1, np.int32), np.empty(counts.sum(), np.int32)
    for user, count in enumerate(counts):
        starts[user + 1] = starts[user] + count
        for i in range(count):
            flat[starts[user] + i] = rows[user, i]
    return starts, flat
