"""What training learned about importance, as a model stores it."""

from collections.abc import Container
from itertools import repeat
from math import fsum

import msgspec

from models.news.importance.scale import BREAKING, logistic, logit


def by_source(labels: Container[str]) -> bool:
    """Whether to learn weights for each source, given the kinds of label.

    Each wire's editors have their own idea of what to flag. But a price moves whoever reports the news, and
    an alert should not wait for a favoured wire.
    """
    return "flags" in labels


class HeldOutScores(msgspec.Struct, frozen=True):
    """AUC on stories that the weights were not fitted to."""

    learned: float
    built_in: float
    # On the stories since the live model's last, if there are enough: the new weights', then the live ones'.
    since_live: tuple[float, float] | None = None


class LearnedImportance(msgspec.Struct, frozen=True):
    weights: dict[str, float]  # By feature name.
    built_in_weight: float  # Of the built-in importance, in log odds.
    important_at: float  # The scores that become `IMPORTANT` and `BREAKING`.
    breaking_at: float
    until: float  # When the last story that it learned from was published.
    labels: dict[str, int]  # How many stories each kind of label marked as important.
    held_out: HeldOutScores

    def score(self, names: set[str], built_in: float) -> float:
        # A set's order differs between processes, and only an exact sum does not depend on it.
        return fsum(map(self.weights.get, names, repeat(0.0))) + self.built_in_weight * logit(built_in)

    def importance(self, score: float) -> float:
        above = score - self.important_at
        if above <= 0:
            return logistic(above)
        return logistic(above * logit(BREAKING) / (self.breaking_at - self.important_at))
