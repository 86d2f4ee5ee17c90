"""The pipelines that serve one variant: its own ranker's, two that are interleaved, or none for a holdout."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records
from models.errors import InputError
from models.experiments.interleaving import interleave
from models.experiments.settings import VariantSettings
from models.ranking.explain import why_not_shown
from models.ranking.pipeline import Pipeline
from models.ranking.request import Context, Request
from models.ranking.rules.pins import PinRule
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.scoring.weights import FeatureWeights
from models.ranking.settings import FeedSettings
from models.ranking.surfaces import SURFACES, newest_first


class Ranking(NamedTuple):
    """Each has shape (users, size)."""

    rows: Indices
    scores: Floats
    teams: Records | None = None  # Which ranker picked each item, if two were interleaved.


class VariantPipelines:
    def __init__(
        self, base: FeedSettings, variant: VariantSettings, weights: FeatureWeights, reranker: Reranker | None
    ) -> None:
        own, *others = teams = variant.teams(base)
        self.size, self.holdout = own.size, variant.holdout
        self.surfaces = {surface: build(own, weights, reranker) for surface, build in SURFACES.items()}
        self._second_teams = [SURFACES["feed"](other, weights, reranker) for other in others]
        # Whether its feeds take a neural reranker's time, unless a request skips that.
        self.reranks = any(each.reranker for each in (self.surfaces["feed"], *self._second_teams))
        self._lacks_reranker = any(team.reranker not in (None, reranker and reranker.name) for team in teams)

    def first(self, request: Request) -> Pipeline:
        if request.surface not in self.surfaces:
            raise InputError(f"there is no surface {request.surface!r}")
        pipeline = self.surfaces[request.surface]
        return newest_first(pipeline) if request.newest_first else pipeline

    def run(self, context: Context) -> Ranking:
        if self.holdout:
            shape = len(context.users), context.size
            return Ranking(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
        ranked = [pipeline.run(context) for pipeline in self._all(context.request)]
        if len(ranked) == 1:
            return Ranking(*ranked[0])
        return Ranking(*interleave(context.users.user_ids, ranked, context.window.index.entries))

    def obeys_pins(self, request: Request) -> bool:
        return any(isinstance(rule, PinRule) for each in self._all(request) for rule in each.rules)

    def skips_reranker(self, request: Request) -> bool:
        """To save time, or because the model lacks the one that the settings name."""
        if self.holdout or request.surface != "feed":
            return False
        return self._lacks_reranker or (self.reranks and not request.rerank)

    def why_not(self, context: Context, row: int) -> str:
        """For a live article and a request of one user."""
        answers = [why_not_shown(pipeline, context, row) for pipeline in self._all(context.request)]
        if len(answers) == 1:
            return answers[0]
        feed = self.run(context).rows[0].tolist()
        outcome = f"in place {feed.index(row) + 1}" if row in feed else "left out"
        return f"Of two rankers interleaved, it is {outcome}. First alone: {answers[0]} Second: {answers[1]}"

    def _all(self, request: Request) -> list[Pipeline]:
        return [self.first(request), *(() if request.newest_first else self._second_teams)]
