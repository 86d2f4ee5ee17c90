"""How close an article is to the user in the graph's vector space."""

import numpy as np

from models.arrays import Floats, Records, leaf
from models.ranking.index.entries import QUANTISED_SCALE
from models.ranking.request import Candidates, Context


class VectorFeatures:
    priors = (("cosine", 1.5),)  # Of their INNR or NNR vectors

    def compute(self, context: Context, candidates: Candidates, out: Floats) -> None:
        _cosines(context.users.vectors, candidates, context.window.index.quantised, out[0])


@leaf
def _cosines(users: Floats, candidates: Candidates, articles: Records, out: Floats) -> None:
    for user in range(len(users)):
        vector = users[user]  # Iterating over `users` would lose its layout, and so the vectorised loop.
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            article, product = articles[candidates.rows[i]], np.float32(0)
            for d in range(len(vector)):
                product += vector[d] * np.float32(article[d])
            out[i] = product / np.float32(QUANTISED_SCALE)
