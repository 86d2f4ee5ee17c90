"""How often others read an article beside what the user has read."""

import numpy as np

from models.arrays import Floats, leaf
from models.ranking.co_visits import CoVisits, co_visits_of
from models.ranking.request import Candidates, Context


class CoReadFeatures:
    priors = (("co_read", 0.4),)  # The square root of the count, in which the user's older reads weigh less

    def compute(self, context: Context, candidates: Candidates, out: Floats) -> None:
        index = context.window.index
        counts = index.scratch("co_visit_counts", len(index.entries), np.float32)
        _count(context.cached(co_visits_of), candidates, counts, out[0])


@leaf
def _count(visits: CoVisits, candidates: Candidates, counts: Floats, out: Floats) -> None:
    for user in range(len(visits.starts) - 1):
        first, end = visits.starts[user], visits.starts[user + 1]
        for i in range(first, end):
            counts[visits.rows[i]] += visits.weights[i]
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            out[i] = np.sqrt(counts[candidates.rows[i]])
        for i in range(first, end):
            counts[visits.rows[i]] = 0
