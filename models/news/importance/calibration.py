"""Measures scores against labels, and finds the scores at which a story is worth an alert."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Labels = NDArray[np.bool_]

RECALL_WEIGHT = 1.4  # The beta of the F-measure: a missed event costs more than a needless alert.
BREAKING_SHARE = 0.1  # Of the alerts.
SMALLEST_GAP = 0.5  # Between the two thresholds, for alerts that all score alike.


def auc(scores: Scores, labels: Labels) -> float:
    """The chance that a positive scores above a negative."""
    negatives, positives = np.sort(scores[~labels]), scores[labels]
    ranks = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return round(float(ranks.mean()) / 2 / len(negatives), 4)


def thresholds(scores: Scores, labels: Labels, groups: NDArray[np.int64]) -> tuple[float, float]:
    """The scores for `important` and `breaking`. A group sends one alert if any of its stories passes."""
    if not labels[groups >= 0].any():
        groups = np.arange(len(scores))
    own = groups >= 0
    highest, mattered = np.full(groups.max() + 1, -np.inf), np.zeros(groups.max() + 1, bool)
    np.maximum.at(highest, groups[own], scores[own])
    mattered[groups[own & labels]] = True
    order = np.argsort(-highest)
    highest, hits = highest[order], np.cumsum(mattered[order])
    last = int(np.argmax(hits / (RECALL_WEIGHT**2 * hits[-1] + np.arange(1, len(hits) + 1))))
    important = float(highest[last : last + 2].mean())  # Halfway to the first that is left out.
    return important, max(float(highest[int(last * BREAKING_SHARE)]), important + SMALLEST_GAP)
