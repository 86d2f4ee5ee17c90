"""Figures from the rank that each click had in the feed before it, with bootstrap intervals."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

K = 10
RESAMPLES = 2000

Values = NDArray[np.float64]
Numbers = NDArray[np.int64]


class Estimate(Struct, frozen=True):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Outcomes:
    """One ranker's feeds against a run of clicks. Every array has a row for each click."""

    users: Numbers  # Who clicked, numbered from 0.
    warm: NDArray[np.bool_]  # Whether they had traded or clicked before.
    ranks: Numbers  # Where the article stood in their feed, from 1; 0 if it was not in the first K.

    @property
    def hits(self) -> Values:
        return (self.ranks > 0).astype(np.float64)

    @property
    def gains(self) -> Values:
        """nDCG@K: with one right answer, the ideal gain is 1."""
        gains: Values = self.hits / np.log2(np.maximum(self.ranks, 1) + 1)
        return gains

    @property
    def reciprocal_ranks(self) -> Values:
        return self.hits / np.maximum(self.ranks, 1)


def estimate(values: Values, users: Numbers, level: float = 0.95) -> Estimate:
    """The mean of `values` with a percentile bootstrap interval.

    Users are resampled, each with all their clicks: one user's clicks are far from independent.
    For a paired interval, pass the differences between two rankers on the same clicks.
    """
    if not len(values):
        return Estimate(0.0, 0.0, 0.0)
    _, members = np.unique(users, return_inverse=True)
    totals, counts = np.bincount(members, values), np.bincount(members)
    random = np.random.default_rng(0)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
    means = [totals[draw].sum() / counts[draw].sum() for draw in draws]
    low, high = np.quantile(means, [(1 - level) / 2, (1 + level) / 2])
    return Estimate(float(values.mean()), float(low), float(high))
