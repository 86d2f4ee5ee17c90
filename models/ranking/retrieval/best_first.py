"""A retriever for lists whose order is the same for every user."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take
from models.ranking.row_sets import has_rows


@dataclass(frozen=True)
class BestFirstRetriever:
    """Exactly the list, in an order that is the same on every worker: by score, then time, then key."""

    score_window: Callable[[Context], Floats]  # Gives shape (live articles,).
    one_per_thread: bool = True
    source = "the stories that were asked for"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        live, entries = context.window.live, context.window.index.entries
        scores = self.score_window(context)
        for user in range(len(pool.counts)):
            places = np.flatnonzero(~has_rows(pool.unavailable, user, live))
            rows = live[places]
            rows = rows[np.lexsort((entries["key"][rows], -entries["published"][rows], -scores[places]))]
            if self.one_per_thread:
                rows = rows[np.sort(np.unique(entries["thread"][rows], return_index=True)[1])]
            take(pool, user, rows, context.size)
