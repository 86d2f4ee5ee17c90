"""The ranking pipeline: filters, retrievers, a scorer over features, a reranker, and rules.

Every stage takes a batch of users. surfaces.py says which stages each kind of list has.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats, Indices, Records
from models.ranking.request import Candidates, Context, Filter
from models.ranking.retrieval.pool import CandidatePool, Retriever
from models.ranking.row_sets import empty_row_sets
from models.ranking.rules.selection import FeedRule, Selection
from models.ranking.rules.versions import newer_versions, restore_originals, show_latest
from models.ranking.scoring.neural.stage import RerankStage
from models.ranking.scoring.scorer import Scorer

USERS_AT_ONCE = 128  # Few enough that their candidates stay in the CPU's cache from stage to stage.


@dataclass(frozen=True)
class Pipeline:
    filters: Sequence[Filter]
    retrievers: Sequence[Retriever]
    scorer: Scorer
    rules: Sequence[FeedRule] = ()
    reranker: RerankStage | None = None
    candidates_per_item: int | None = None  # The budget of candidates. None allows the whole window.

    def run(self, context: Context) -> tuple[Indices, Floats]:
        """Rows and scores, best first: shapes (users, size), with short feeds padded by row -1."""
        if len(context.users) > USERS_AT_ONCE:
            starts = range(0, len(context.users), USERS_AT_ONCE)
            parts = (context.users.part(start, start + USERS_AT_ONCE) for start in starts)
            rows, scores = zip(*(self.run(replace(context, users=part)) for part in parts), strict=True)
            return np.concatenate(rows), np.concatenate(scores)
        candidates = self.retrieve(context)
        return self.select(context, candidates, self.score(context, candidates))

    def retrieve(self, context: Context) -> Candidates:
        pool = self.empty_pool(context)
        self._exclude(context, pool.unavailable)
        for retriever in self.retrievers:
            retriever.retrieve(context, pool)
        return pool.candidates()

    def score(self, context: Context, candidates: Candidates) -> Floats:
        scores = self.scorer.score(context, candidates)
        if self.reranker and context.request.rerank:
            self.reranker.rescore(context, candidates, scores)
        return scores

    def select(self, context: Context, candidates: Candidates, scores: Floats) -> tuple[Indices, Floats]:
        selection = Selection(candidates, scores.copy(), scores.copy())
        for rule in self.rules:
            rule.apply(context, selection)
        rows, scores = selection.select(context.size)
        if selection.latest_versions and ((newer := context.window.cached(newer_versions))[rows] >= 0).any():
            chosen = rows.copy()
            show_latest(rows, newer, self.excluded(context))
            restore_originals(rows, chosen, context.window.index)
            if selection.pinned is not None:
                rows = np.where((chosen[:, :, None] == selection.pinned[:, None]).any(axis=2), chosen, rows)
        return rows, scores

    def empty_pool(self, context: Context) -> CandidatePool:
        window, per_item = context.window, self.candidates_per_item
        # A short feed gets the budget of a feed of 10, so that it is no worse than that feed's top.
        budget = len(window.live) if per_item is None else per_item * max(context.size, 10)
        return CandidatePool.empty(empty_row_sets(len(context.users), window.index), budget)

    def excluded(self, context: Context) -> Records:
        """Each user's set of the rows that the filters bar."""
        excluded = empty_row_sets(len(context.users), context.window.index)
        self._exclude(context, excluded)
        return excluded

    def _exclude(self, context: Context, excluded: Records) -> None:
        for stage in (*self.filters, *context.request.filters):
            stage.exclude(context, excluded)
