"""What other users read beside each user's latest reads. A retriever and a feature both use it."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, kernel
from models.ranking.index.key_table import row_of
from models.ranking.index.popularity import CO_VISITS, slot_of
from models.ranking.request import Context
from models.ranking.users import UserInterests, reads_of

SEED_READS = 6  # So many of a user's latest reads are looked up.


class CoVisits(NamedTuple):
    """User i's are `rows[starts[i]:starts[i + 1]]`. A row comes once for each time that it was co-visited."""

    starts: Indices
    rows: Indices
    weights: Floats  # Of the user's read that led to the row.


def co_visits_of(context: Context) -> CoVisits:
    index, counts = context.window.index, context.window.popularity.table
    return CoVisits(*_look_up(context.users.interests, counts, index.rows, index.entries))


@kernel
def _look_up(
    batch: UserInterests, popularity: Records, rows_by_key: Records, entries: Records
) -> tuple[Indices, Indices, Floats]:
    users, found = len(batch.totals), 0
    starts, rows = np.zeros(users + 1, np.int32), np.empty(users * SEED_READS * CO_VISITS, np.int32)
    weights = np.empty(len(rows), np.float32)
    for user in range(users):
        for read in reads_of(batch, user)[:SEED_READS]:
            slot = slot_of(popularity, entries[read["row"]]["key"])
            for i in range(min(popularity[slot]["co_visit_count"], CO_VISITS) if slot >= 0 else 0):
                rows[found], weights[found] = (
                    row_of(rows_by_key, popularity[slot]["co_visits"][i]),
                    read["weight"],
                )
                found += rows[found] >= 0
        starts[user + 1] = found
    return starts, rows, weights
