"""How much each article is being read, and its co-visits: what the same users read just before or after.

The counts do not depend on a model, so they are kept across model swaps. The table has a fixed size:
a new article evicts the least recently read one in its bucket.
"""

import numpy as np

from models.arrays import Records, leaf
from models.users.reads import FIRST_READ

DECAY_SECONDS = (300.0, 3600.0, 12 * 3600.0)  # In seconds: each sum of readers falls by e in this time.
CO_VISITS = 32
READ_COUNTS = np.dtype(
    [
        ("key", "i8"),
        ("last", "f8"),
        ("readers", "f4"),
        ("decayed", "f4", (len(DECAY_SECONDS),)),  # As of `last`.
        ("co_visit_count", "i8"),
        ("co_visits", "i8", (CO_VISITS,)),  # A ring buffer of article keys.
    ]
)
LATEST_READS = 4096
HOURLY = 1  # The place of the hour in DECAY_SECONDS.
SLOTS, WAYS = 1 << 17, 4


class Popularity:
    def __init__(self) -> None:
        self.table = np.zeros(SLOTS, READ_COUNTS)
        self._latest = b""

    def add(self, reads: bytes) -> None:
        _add(self.table, np.frombuffer(reads, FIRST_READ))
        self._latest = (self._latest + reads)[-LATEST_READS * FIRST_READ.itemsize :]

    def latest(self) -> Records:
        """The last few thousand first reads."""
        return np.frombuffer(self._latest, FIRST_READ)


@leaf
def slot_of(table: Records, key: int) -> int:
    """-1 if nobody has read the article."""
    first = key % (SLOTS // WAYS) * WAYS
    for slot in range(first, first + WAYS):
        if table[slot]["key"] == key:
            return slot
    return -1


@leaf
def decayed_readers(counts: Records, nth: int, now: float) -> float:
    """An article's readers as of `now`, decayed by `DECAY_SECONDS[nth]`."""
    decays = max(now - counts["last"], 0) / DECAY_SECONDS[nth]
    return counts["decayed"][nth] * np.exp(-decays) if decays < 30 else 0.0


@leaf
def _add(table: Records, reads: Records) -> None:
    for read in reads:
        counts = table[_slot_for(table, read["key"])]
        last = max(counts["last"], read["at"])
        for i, decay in enumerate(DECAY_SECONDS):
            kept = counts["decayed"][i] * np.exp((counts["last"] - last) / decay)
            counts["decayed"][i] = kept + np.exp((read["at"] - last) / decay)
        counts["last"] = last
        counts["readers"] += 1
        for earlier in read["earlier"]:
            slot = slot_of(table, earlier)
            if slot >= 0:
                _add_co_visit(table[slot], read["key"])
                _add_co_visit(counts, earlier)


@leaf
def _add_co_visit(counts: Records, key: int) -> None:
    counts["co_visits"][counts["co_visit_count"] % CO_VISITS] = key
    counts["co_visit_count"] += 1


@leaf
def _slot_for(table: Records, key: int) -> int:
    slot = slot_of(table, key)
    if slot < 0:
        first = slot = key % (SLOTS // WAYS) * WAYS
        for other in range(first, first + WAYS):
            if table[other]["last"] < table[slot]["last"]:
                slot = other
        counts = table[slot]
        counts["key"], counts["last"], counts["readers"], counts["co_visit_count"] = key, 0, 0, 0
        counts["decayed"][:] = 0
    return slot
