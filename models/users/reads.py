"""First reads: what workers tell each other about clicks, with the user left out."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Indices, Records, kernel
from models.users.facts import READ, facts_of

EARLIER = 3
FIRST_READ = np.dtype(
    [
        ("key", "<i8"),
        ("at", "<f8"),
        ("earlier", "<i8", (EARLIER,)),  # What the same reader read just before, or -1.
    ]
)
# Nobody reads more than this many articles in an hour. Clicks beyond it warm nothing.
HUMAN_PACE = 60


def first_reads(profiles: Sequence[bytes], added: Sequence[int]) -> bytes:
    """The clicks among the last `added[i]` facts of `profiles[i]` that are the user's first on an article."""
    return _first_reads(*facts_of(profiles), np.array(added, np.int32)).tobytes()


@kernel
def _first_reads(facts: Records, starts: Indices, added: Indices) -> Records:
    reads = np.empty(added.sum(), FIRST_READ)
    found = 0
    for user in range(len(added)):
        end = starts[user + 1]
        for new in range(max(starts[user], end - added[user]), end):
            if facts[new]["kind"] == READ and _counts(facts[new], facts[starts[user] : new], reads[found]):
                found += 1
    return reads[:found]


@kernel
def _counts(click: Records, before: Records, read: Records) -> bool:
    """Fill in `read`, unless the click is a repeat or one of a flood."""
    earlier, earlier_at = read["earlier"], np.full(EARLIER, -np.inf)
    earlier[:] = -1
    within_hour = 0
    for fact in before[::-1]:
        if fact["kind"] != READ:
            continue
        within_hour += abs(fact["at"] - click["at"]) < 3600
        if fact["key"] == click["key"] or within_hour >= HUMAN_PACE:
            return False
        oldest = earlier_at.argmin()
        if earlier_at[oldest] < fact["at"] <= click["at"] and fact["key"] not in earlier:
            earlier[oldest], earlier_at[oldest] = fact["key"], fact["at"]
    read["key"], read["at"] = click["key"], click["at"]
    return True
