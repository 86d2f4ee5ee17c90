"""Retrievers that offer every user the same articles."""

from dataclasses import dataclass

from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take_for_all
from models.ranking.retrieval.postings import PostingsBuilder

TOP_SHARE = 0.15  # Of the budget.


@dataclass(frozen=True)
class TopStoriesRetriever:
    """What a new user would be shown first. If the whole window fits in the budget, it takes it all."""

    postings: PostingsBuilder
    source = "the top stories"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        top, budget = self.postings.of(context.window).top, pool.rows.shape[1]
        take_for_all(pool, top, budget if len(top) <= budget else int(TOP_SHARE * budget))


class NewestRetriever:
    """As many as the budget allows, newest first."""

    source = "the newest stories"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        take_for_all(pool, context.window.live, len(context.window.live))
