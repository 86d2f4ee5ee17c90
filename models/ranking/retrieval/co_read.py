"""A retriever by collaborative filtering."""

from models.arrays import Flags, Records, leaf
from models.ranking.co_visits import CoVisits, co_visits_of
from models.ranking.request import Context
from models.ranking.retrieval.pool import CandidatePool, take_row

FOR_CO_READ = 16


class CoReadRetriever:
    """Articles that were read at least twice beside the user's latest reads."""

    source = "what others read beside the user's reads"

    def retrieve(self, context: Context, pool: CandidatePool) -> None:
        index = context.window.index
        seen = index.scratch("co_visit_seen", len(index.entries), bool)
        _seen_twice(context.cached(co_visits_of), index.entries, seen, pool)


@leaf
def _seen_twice(visits: CoVisits, entries: Records, seen: Flags, pool: CandidatePool) -> None:
    for user in range(len(pool.counts)):
        rows, most = (
            visits.rows[visits.starts[user] : visits.starts[user + 1]],
            pool.counts[user] + FOR_CO_READ,
        )
        for row in rows:
            if seen[row] and pool.counts[user] < most and entries[row]["live"]:
                take_row(pool, user, row)
            seen[row] = True
        for row in rows:
            seen[row] = False
