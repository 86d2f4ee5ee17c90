"""AUC, F1 and nDCG of any scores for the default's candidates."""

import numpy as np

from batch.evaluation.scores import K, Values, estimate
from models.arrays import Floats
from models.events.types import Activity, Log
from models.ranking.scoring.neural.stage import DEPTH
from models.ranking.scoring.neural.weight import gains
from models.reranker_training import Shortlists


class Judge:
    # The gain is in nDCG over the shuffled order or, for an ablation, over the whole network.
    ALONE = ("", "AUC", "F1", "nDCG@10", "AUC, warm", "nDCG@10, warm", "Gain, warm")
    COMBINED = ("", "Weight", "AUC", "F1", "nDCG@10", "Gain", "Gain, warm")

    def __init__(self, lists: Shortlists, log: Log) -> None:
        first_seen: dict[str, float] = {}
        events: list[Activity] = [*log.trades, *log.clicks]
        for event in events:
            first_seen[event.user_id] = min(event.at, first_seen.get(event.user_id, np.inf))
        self.warm = np.array([first_seen[request.user_id] < at for request, at, _ in lists.impressions])
        self._users = np.unique(
            [request.user_id for request, _, _ in lists.impressions], return_inverse=True
        )[1]
        self._clicked, self._present = lists.clicked, np.isfinite(lists.scores)
        self._others = self._present & (np.arange(lists.scores.shape[1]) != self._clicked[:, None])
        self._listed = (self._clicked >= 0) & self._others.any(axis=1)
        self._rival = (np.random.default_rng(1).random(self._others.shape) * self._others).argmax(axis=1)
        self._default = lists.scores

    def alone(self, label: str, scores: Floats, against: Floats, depth: int = DEPTH) -> list[str]:
        """AUC and F1 are over all of the (clicks, most) candidates, and nDCG reorders the first `depth`."""
        auc, ndcg = self._aucs(scores), self._gains(scores, depth)
        return [
            label,
            *self._overall(scores, depth),
            self._interval(auc, self._listed & self.warm),
            self._interval(ndcg, self.warm),
            self._interval(ndcg - self._gains(against, DEPTH), self.warm, "+.3f"),
        ]

    def combined(self, label: str, weight: float, logits: Floats) -> list[str]:
        scores = self._default + np.float32(weight) * logits
        changes = self._gains(scores, DEPTH) - self._gains(self._default, DEPTH)
        return [
            label,
            f"{weight:g}",
            *self._overall(scores, DEPTH),
            self._interval(changes, np.ones_like(self.warm), "+.4f"),
            self._interval(changes, self.warm, "+.4f"),
        ]

    def _overall(self, scores: Floats, depth: int) -> list[str]:
        figures = self._aucs(scores)[self._listed].mean(), self._f1(scores), self._gains(scores, depth).mean()
        return [f"{figure:.3f}" for figure in figures]

    def _gains(self, scores: Floats, depth: int) -> Values:
        # Ranks instead of scores, so that equal scores keep the default's order, as they do in a feed.
        order = np.argsort(np.where(self._present, -scores, np.inf)[:, :depth], axis=1, kind="stable")
        places = -order.argsort(axis=1).astype(np.float32)
        return gains(places, np.where(self._clicked < depth, self._clicked, -1), K).astype(np.float64)

    def _aucs(self, scores: Floats) -> Values:
        """For each click, the share of the other candidates that score below it."""
        own = np.take_along_axis(scores, self._clicked[:, None], axis=1)
        wins = ((scores < own) + (scores == own) / 2) * self._others
        return np.asarray(wins.sum(axis=1) / np.maximum(self._others.sum(axis=1), 1))

    def _f1(self, scores: Floats) -> float:
        """Of each click and one other candidate, the half that stand highest are called clicks."""
        rows = np.flatnonzero(self._listed)
        usual = np.nanmean(np.where(self._present, scores, np.nan)[rows], axis=1)
        clicks, rivals = (scores[rows, places[rows]] - usual for places in (self._clicked, self._rival))
        threshold = np.median([clicks, rivals])
        right, wrong = (clicks > threshold).sum(), (rivals > threshold).sum()
        return float(2 * right / (right + wrong + len(rows)))

    def _interval(self, values: Values, rows: np.ndarray, style: str = ".3f") -> str:
        found = estimate(values[rows], self._users[rows])
        return f"{found.value:{style}} ({found.low:{style}}, {found.high:{style}})"
