"""How active the user is, and when an article came out relative to their last visit."""

import numpy as np

from models.arrays import Floats, Records, leaf
from models.ranking.request import Candidates, Context
from models.ranking.users import UserInterests, reads_of

HALF_GAP = 3 * 3600.0  # The seconds at which gap_to_last_read is 0.5.


class ActivityFeatures:
    priors = (
        ("since_last_visit", 0.0),  # 1 if it came out after the user last acted
        ("gap_to_last_read", 0.0),  # 0 to 1: how far apart it and their last read were published
        # These are the same for all of a user's candidates, so they act only through the hidden layer.
        ("user_reads", 0.0),  # log(1 + count)
        ("user_trades", 0.0),
        ("user_idle", 0.0),  # log(1 + hours since they last acted)
    )

    def compute(self, context: Context, candidates: Candidates, out: Floats) -> None:
        _measure(context.users.interests, candidates, context.window.index.entries, context.window.now, out)


@leaf
def _measure(batch: UserInterests, candidates: Candidates, entries: Records, now: float, out: Floats) -> None:
    for user, totals in enumerate(batch.totals):
        reads, last_visit = reads_of(batch, user), totals["last"]
        read, traded = np.log1p(totals["reads"]), np.log1p(totals["trades"])
        idle = np.log1p(max(now - last_visit, 0) / 3600) if last_visit else 0.0
        last_read = entries[reads[0]["row"]]["published"] if len(reads) else 0.0
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            published = entries[candidates.rows[i]]["published"]
            gap = abs(published - last_read)
            out[0, i] = 0 < last_visit < published
            out[1, i] = gap / (gap + HALF_GAP) if last_read else 1.0
            out[2, i], out[3, i], out[4, i] = read, traded, idle
