"""A neural second stage over the default ranker's best candidates."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Indices
from models.graph.core import CoreGraph
from models.neural.reranker import HISTORY, Request, Reranker
from models.ranking.readers import FOLLOWS, Readers
from models.ranking.view import Ranker, Shortlist, View

DEPTH = 30


@dataclass(frozen=True)
class Reranked:
    first: Ranker
    reranker: Reranker
    graph: CoreGraph
    alone: bool  # Order by the reranker's score only, instead of adding it to the first stage's.

    def shortlist(self, view: View, readers: Readers) -> Shortlist:
        shortlist = self.first.shortlist(view, readers)
        requests, places = requests_of(view, readers, shortlist, self.graph, DEPTH)
        for user, (top, logits) in enumerate(zip(places, self.reranker.score(requests), strict=True)):
            if len(top):
                before = shortlist.scores[top]
                after = logits if self.alone else before + self.reranker.weight * logits
                # The others stay below, where the feed rules can still reach for them.
                shortlist.scores[shortlist.starts[user] : shortlist.starts[user + 1]] += (
                    after.min() - before.min() - 1e-3
                )
                shortlist.scores[top] = after
        return shortlist


def requests_of(
    view: View, readers: Readers, shortlist: Shortlist, graph: CoreGraph, depth: int
) -> tuple[list[Request], list[Indices]]:
    """Each user's best `depth` candidates as a request, and their places in the shortlist."""
    tastes, articles_at = readers.tastes, view.catalogue.articles_at
    requests, places = [], []
    for user, user_id in enumerate(readers.user_ids):
        start, end = shortlist.starts[user : user + 2]
        top = start + np.argsort(-shortlist.scores[start:end], kind="stable")[:depth].astype(np.int32)
        reads = tastes.reads[tastes.read_starts[user] : tastes.read_starts[user + 1]]
        interests = tastes.interests[tastes.interest_starts[user] : tastes.interest_starts[user + 1]]
        stocks = [graph.ids[entity] for entity in interests["entity"][interests["bond"] >= FOLLOWS][::-1]]
        history = articles_at(reads["row"][:HISTORY][::-1])
        requests.append(Request(user_id, history, stocks, articles_at(shortlist.rows[top])))
        places.append(top)
    return requests, places
