"""Rules against repetition: of a thread, and of a stock."""

import numpy as np

from models.arrays import Floats, Records, leaf
from models.ranking.request import Candidates, Context
from models.ranking.rules.selection import DEMOTED, DROPPED, GroupLimit, Selection
from models.ranking.users import UserInterests, reads_of

STOCK_PERCENT = 60  # Of a feed.


class OnePerThreadRule:
    """A thread has the place of its best-scoring article, and shows its latest there."""

    explanation = "Another article of the same thread is shown."

    def apply(self, context: Context, selection: Selection) -> None:
        threads = context.window.index.entries["thread"][selection.candidates.rows]
        selection.limits.append(GroupLimit(threads, 1, DROPPED))
        selection.latest_versions = True


class StockShareRule:
    """A stock that has filled its share of the feed gets more only when there is nothing else."""

    explanation = "The feed already has its share of stories on this stock."

    def apply(self, context: Context, selection: Selection) -> None:
        stocks = context.window.index.entries["subject"][selection.candidates.rows]
        selection.limits.append(GroupLimit(stocks, max(1, context.size * STOCK_PERCENT // 100), DEMOTED))


class ReadThreadRule:
    """A version of a story that the user has read is shown only when there is nothing else."""

    explanation = "The user has read another article of the same thread."

    def apply(self, context: Context, selection: Selection) -> None:
        entries = context.window.index.entries
        threads = entries["thread"][selection.candidates.rows]
        _demote_read(context.users.interests, selection.candidates, entries, threads, selection.priorities)


@leaf
def _demote_read(
    batch: UserInterests, candidates: Candidates, entries: Records, threads: Records, priorities: Floats
) -> None:
    for user in range(len(batch.totals)):
        start, end = candidates.starts[user], candidates.starts[user + 1]
        own_threads, own = threads[start:end], priorities[start:end]
        for read in reads_of(batch, user):
            if entries[read["row"]]["live"]:
                thread = entries[read["row"]]["thread"]
                for i in range(len(own)):  # Twice demoted, to come after a stock's extra stories.
                    own[i] += DEMOTED + DEMOTED if own_threads[i] == thread else np.float32(0)
