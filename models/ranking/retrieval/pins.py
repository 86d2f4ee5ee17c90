"""The retriever of pinned stories."""

from models.arrays import Indices, leaf
from models.ranking.pinned import pinned_rows
from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take_row


class PinRetriever:
    """It takes from the pool like any other, so no pin gets past a filter."""

    source = "the editors' pins"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        if context.window.pins:
            _take_pinned(pool, context.cached(pinned_rows))


@leaf
def _take_pinned(pool: CandidatePool, rows: Indices) -> None:
    for user in range(len(rows)):
        for nth in range(rows.shape[1]):
            if rows[user, nth] >= 0:
                take_row(pool, user, rows[user, nth])
