"""How much a headline is like those that the user has read."""

import numpy as np

from models.arrays import Floats, Records, leaf
from models.ranking.index.entries import TITLE_TERMS
from models.ranking.index.terms import TERMS
from models.ranking.request import Candidates, Context
from models.ranking.users import RECENT_READS, UserInterests, reads_of


class TextFeatures:
    priors = (("text", 2.0),)  # The cosine of their terms, weighted by inverse document frequency

    def compute(self, context: Context, candidates: Candidates, out: Floats) -> None:
        index = context.window.index
        read_terms = index.scratch("read_terms", TERMS, np.float32)
        _cosines(context.users.interests, candidates, index.entries, read_terms, out[0])


@leaf
def _cosines(
    batch: UserInterests, candidates: Candidates, entries: Records, read_terms: Floats, out: Floats
) -> None:
    for user in range(len(batch.totals)):
        reads, square = reads_of(batch, user)[:RECENT_READS], np.float32(1e-9)
        for read in reads:
            entry = entries[read["row"]]
            for j in range(TITLE_TERMS):
                term, weight = entry["terms"][j], read["weight"] * entry["term_weights"][j]
                square += weight * (weight + 2 * read_terms[term])
                read_terms[term] += weight
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            entry, product = entries[candidates.rows[i]], np.float32(0)
            for j in range(TITLE_TERMS if len(reads) else 0):
                product += entry["term_weights"][j] * read_terms[entry["terms"][j]]
            out[i] = product / np.sqrt(square)
        for read in reads:
            for term in entries[read["row"]]["terms"]:
                read_terms[term] = 0
