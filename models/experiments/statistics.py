"""Rates and lifts with intervals. The unit is the user, since one user's clicks are not independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.special import chdtrc, stdtrit

from models.arrays import Times

LEVEL = 0.05
FEWEST_USERS = 10  # With clicks. With fewer, the normal approximation gives no honest interval.


class RateEstimate(Struct, frozen=True):
    value: float
    low: float | None = None  # None if there is too little data for an interval.
    high: float | None = None

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high


class Rate(NamedTuple):
    value: float
    variance: float  # Of its logarithm, by the delta method.
    users: int  # Those who add to its numerator.

    def estimate(self) -> RateEstimate:
        return _around(self.value, self.variance, self.users, LEVEL)


def rate_of(hits: Times, trials: Times) -> Rate | None:
    """Sum of hits over sum of trials, each with shape (users,)."""
    if not trials.sum():
        return None
    value, users = float(hits.sum() / trials.sum()), int(np.count_nonzero(hits))
    if users < 2:
        return Rate(value, math.inf, users)
    return Rate(value, float(len(hits) * np.var(hits - value * trials, ddof=1) / hits.sum() ** 2), users)


def lift_of(rate: Rate | None, baseline: Rate | None, comparisons: int = 1) -> RateEstimate | None:
    """0.1 is a tenth more than the baseline. Several comparisons share the 5% chance of a false finding."""
    if not (rate and baseline and baseline.value):
        return None
    users, level = min(rate.users, baseline.users), LEVEL / comparisons
    return _around(rate.value / baseline.value, rate.variance + baseline.variance, users, level, shift=-1)


def share_of(hits: Times, trials: Times) -> RateEstimate | None:
    """Like a rate, with an interval that treats a share and its complement alike."""
    if not trials.sum():
        return None
    value, users = float(hits.sum() / trials.sum()), int(np.count_nonzero(trials))
    if users < FEWEST_USERS:
        return RateEstimate(value)
    error = math.sqrt(len(hits) * np.var(hits - value * trials, ddof=1)) / trials.sum()
    reach = float(stdtrit(users - 1, 1 - LEVEL / 2) * error)
    return RateEstimate(value, max(value - reach, 0.0), min(value + reach, 1.0))


def chance_of_split(users: Sequence[int], shares: Sequence[float]) -> float:
    """Of counts at least this far from the shares, by a chi-squared test."""
    if len(users) < 2 or not sum(users):
        return 1.0
    expected = np.array(shares) / sum(shares) * sum(users)
    return float(chdtrc(len(users) - 1, ((users - expected) ** 2 / expected).sum()))


def _around(value: float, log_variance: float, users: int, level: float, shift: float = 0.0) -> RateEstimate:
    if users < FEWEST_USERS:
        return RateEstimate(value + shift)
    factor = math.exp(stdtrit(users - 1, 1 - level / 2) * math.sqrt(log_variance))
    return RateEstimate(value + shift, value / factor + shift, value * factor + shift)
