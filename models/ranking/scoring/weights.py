"""What the default ranker learns: a weight for each feature, by name, and statistics of headline terms."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from models.arrays import Floats
from models.ranking.index.terms import TermStatistics

log = logging.getLogger(__name__)

HIDDEN = 16
# Release 0.1.0 stored no names. These were its features, in order.
UNNAMED_FEATURES = (
    *("age", "newer_articles", "readers_in_minutes", "readers_in_hour", "readers_in_day", "readers"),
    *("since_last_read", "term_click_prior", "entity_count", "held", "traded", "read_about", "known_share"),
    *("industry", "tags", "cosine", "text", "co_read", "since_last_visit", "gap_to_last_read"),
    *("user_reads", "user_trades", "user_idle"),
)


@dataclass(frozen=True)
class FeatureWeights:
    """A weighted sum of the features, plus one hidden layer for what a sum misses."""

    names: tuple[str, ...]
    linear: Floats  # (features,)
    hidden: Floats  # (features, HIDDEN)
    bias: Floats  # (HIDDEN,)
    output: Floats  # (HIDDEN,)

    @classmethod
    def of_priors(cls, priors: Mapping[str, float]) -> "FeatureWeights":
        zeros = (np.zeros(shape, np.float32) for shape in ((len(priors), HIDDEN), HIDDEN, HIDDEN))
        return cls(tuple(priors), np.array(list(priors.values()), np.float32), *zeros)

    def matched_to(self, priors: Mapping[str, float]) -> "FeatureWeights":
        """For the features of `priors`, in their order. One that these weights lack takes its prior."""
        start = FeatureWeights.of_priors(priors)
        for place, name in enumerate(self.names):
            if name in priors:
                new_place = start.names.index(name)
                start.linear[new_place], start.hidden[new_place] = self.linear[place], self.hidden[place]
            else:
                log.warning("the model has a weight for %s, a feature that this release lacks: retrain", name)
        return FeatureWeights(start.names, start.linear, start.hidden, self.bias, self.output)

    def score(self, features: Floats) -> Floats:
        """From shape (features, candidates) to (candidates,). Features left off the end count as 0."""
        active = self.hidden[: len(features)].T @ features
        active += self.bias[:, None]
        np.maximum(active, 0, out=active)
        scores: Floats = self.linear[: len(features)] @ features + self.output @ active
        return scores


@dataclass(frozen=True)
class LearnedRanker:
    weights: FeatureWeights
    terms: TermStatistics

    def save(self, folder: Path) -> None:
        own = self.weights
        arrays = {"weights": own.linear, "hidden": own.hidden, "bias": own.bias, "output": own.output}
        save_file(arrays, folder / "network.safetensors", {"features": json.dumps(own.names)})
        save_file(
            {"rarity": self.terms.idf, "appeal": self.terms.click_prior}, folder / "vocabulary.safetensors"
        )

    @classmethod
    def load(cls, folder: Path) -> "LearnedRanker":
        with safe_open(folder / "network.safetensors", "numpy") as stored:
            metadata = stored.metadata()
            names = tuple(json.loads(metadata["features"])) if metadata else UNNAMED_FEATURES
            weights = FeatureWeights(names, *map(stored.get_tensor, ("weights", "hidden", "bias", "output")))
        if len(weights.linear) != len(names):
            raise ValueError(f"it has {len(weights.linear)} weights for {len(names)} features")
        terms = load_file(folder / "vocabulary.safetensors")
        return cls(weights, TermStatistics(terms["rarity"], terms["appeal"]))
