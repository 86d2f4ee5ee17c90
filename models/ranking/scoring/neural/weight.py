"""How much of a reranker's score to add to the default's."""

import numpy as np

from models.arrays import Floats, Indices

WEIGHTS = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.5, 2.0)
_MIN_LISTS = 20
_CONFIDENCE = 1.64  # Standard errors: one-sided, 95%.


def gains(scores: Floats, clicked: Indices, size: int) -> Floats:
    """(lists,) nDCG of the top `size`, from (lists, most) scores. A tie counts against the click."""
    ranks = (scores >= scores[np.arange(len(scores)), clicked, None]).sum(axis=1)
    return np.where((clicked >= 0) & (ranks <= size), 1 / np.log2(ranks + 1), 0).astype(np.float32)


def likelihoods(scores: Floats, clicked: Indices) -> Floats:
    """(lists,) the log of each click's share of a softmax over its list."""
    shares: Floats = scores[np.arange(len(scores)), clicked] - np.logaddexp.reduce(scores, axis=1)
    return shares


def best_weight(default: Floats, neural: Floats, clicked: Indices, size: int) -> float:
    """The weight that most surely makes the clicks likelier and costs no nDCG: 0 unless one clears the noise.

    nDCG moves only when a click changes place, which is too seldom to find a weight from a thousand clicks.
    """
    listed = clicked >= 0
    default, neural, clicked = default[listed], neural[listed], clicked[listed]
    if len(clicked) < _MIN_LISTS:
        return 0.0

    def sure_gain(weight: float) -> float:
        combined = default + np.float32(weight) * neural
        if gains(combined, clicked, size).sum() < gains(default, clicked, size).sum():
            return -np.inf
        changes = likelihoods(combined, clicked) - likelihoods(default, clicked)
        return float(changes.mean() - _CONFIDENCE * changes.std(ddof=1) / np.sqrt(len(changes)))

    return max(WEIGHTS, key=sure_gain)
