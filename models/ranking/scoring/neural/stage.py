"""The pipeline's neural stage: a reranker rescores each user's best candidates."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices
from models.ranking.request import Candidates, Context
from models.ranking.scoring.neural.inputs import HISTORY, RerankRequest
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.users import FOLLOWS, interests_of, reads_of

DEPTH = 30


@dataclass(frozen=True)
class RerankStage:
    reranker: Reranker
    alone: bool  # Order by the reranker's score only, instead of adding it to the first stage's.

    def rescore(self, context: Context, candidates: Candidates, scores: Floats) -> None:
        requests, places = rerank_requests(context, candidates, scores, DEPTH)
        for user, (top, logits) in enumerate(zip(places, self.reranker.score(requests), strict=True)):
            if len(top):
                before = scores[top]
                after = logits if self.alone else before + self.reranker.weight * logits
                # The other candidates stay below these, where the rules can still select them.
                scores[candidates.starts[user] : candidates.starts[user + 1]] += (
                    after.min() - before.min() - 1e-3
                )
                scores[top] = after


def rerank_requests(
    context: Context, candidates: Candidates, scores: Floats, depth: int
) -> tuple[list[RerankRequest], list[Indices]]:
    """Each user's best `depth` candidates as a request, and their places among the candidates."""
    batch, index = context.users.interests, context.window.index
    requests, places = [], []
    for user, user_id in enumerate(context.users.user_ids):
        start, end = candidates.starts[user : user + 2]
        top = start + np.argsort(-scores[start:end], kind="stable")[:depth].astype(np.int32)
        interests = interests_of(batch, user)
        stocks = [
            index.graph.ids[entity] for entity in interests["entity"][interests["relation"] >= FOLLOWS][::-1]
        ]
        history = index.articles_at(reads_of(batch, user)["row"][:HISTORY][::-1])
        requests.append(RerankRequest(user_id, history, stocks, index.articles_at(candidates.rows[top])))
        places.append(top)
    return requests, places
