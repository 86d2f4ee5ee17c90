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


def best_weight(default: Floats, neural: Floats, clicked: Indices, size: int) -> float:
    """The weight whose gain over the default is surest: 0 unless some gain stands clear of the noise."""
    if len(clicked) < _MIN_LISTS:
        return 0.0
    alone = gains(default, clicked, size)

    def sure_gain(weight: float) -> float:
        changes = gains(default + np.float32(weight) * neural, clicked, size) - alone
        return float(changes.mean() - _CONFIDENCE * changes.std(ddof=1) / np.sqrt(len(changes)))

    return max(WEIGHTS, key=sure_gain)
