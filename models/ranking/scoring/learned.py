"""The default ranker's scorer."""

import numpy as np

from models.arrays import Floats
from models.ranking.features.feature_set import FeatureSet
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.request import Candidates, Context
from models.ranking.scoring.scorer import Scorer
from models.ranking.scoring.weights import FeatureWeights


class LearnedScorer(Scorer):
    def __init__(self, features: FeatureSet, weights: FeatureWeights) -> None:
        self._features, self._weights = features, weights.matched_to(features.priors)

    def score(self, context: Context, candidates: Candidates) -> Floats:
        return self._weights.score(self._features.of_candidates(context, candidates))

    def score_articles(self, window: WindowSnapshot) -> Floats:
        """Shape (live articles,), by their own features alone."""
        return self._weights.score(self._features.of_articles(window))

    def weaker_features(self, context: Context, candidates: Candidates, place: int, rival: int) -> list[str]:
        features, names = self._features.of_candidates(context, candidates), self._features.names
        own, theirs = features[:, [place]], features[:, [rival]]
        # Column i is the candidate with the rival's value of feature i, and the last is unchanged.
        scores = self._weights.score(np.where(np.eye(len(names), len(names) + 1, dtype=bool), theirs, own))
        gains = scores[:-1] - scores[-1]
        return [names[feature] for feature in np.argsort(-gains) if gains[feature] >= 0.01]
