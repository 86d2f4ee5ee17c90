"""How much each article is being read, and what its readers read beside it.

It owes nothing to a model, so it outlives swaps. It is a table of fixed size in which a new article
takes the place of one that has gone cold.
"""

import numpy as np

from models.arrays import Records, leaf
from models.users.reads import FIRST_READ

FADES = (300.0, 3600.0, 12 * 3600.0)  # In seconds: each sum of readers falls by e in this time.
COMPANIONS = 32
WARMTH = np.dtype(
    [
        ("key", "i8"),
        ("last", "f8"),
        ("readers", "f4"),
        ("faded", "f4", (len(FADES),)),  # As of `last`.
        ("written", "i8"),
        ("companions", "i8", (COMPANIONS,)),  # A ring of the articles last read beside this one.
    ]
)
LATEST = 4096
SLOTS, WAYS = 1 << 17, 4


class Heat:
    def __init__(self) -> None:
        self.table = np.zeros(SLOTS, WARMTH)
        self._latest = b""

    def add(self, reads: bytes) -> None:
        _add(self.table, np.frombuffer(reads, FIRST_READ))
        self._latest = (self._latest + reads)[-LATEST * FIRST_READ.itemsize :]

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
def _add(table: Records, reads: Records) -> None:
    for read in reads:
        warmth = table[_claim(table, read["key"])]
        last = max(warmth["last"], read["at"])
        for i, fade in enumerate(FADES):
            kept = warmth["faded"][i] * np.exp((warmth["last"] - last) / fade)
            warmth["faded"][i] = kept + np.exp((read["at"] - last) / fade)
        warmth["last"] = last
        warmth["readers"] += 1
        for earlier in read["earlier"]:
            slot = slot_of(table, earlier)
            if slot >= 0:
                _accompany(table[slot], read["key"])
                _accompany(warmth, earlier)


@leaf
def _accompany(warmth: Records, key: int) -> None:
    warmth["companions"][warmth["written"] % COMPANIONS] = key
    warmth["written"] += 1


@leaf
def _claim(table: Records, key: int) -> int:
    slot = slot_of(table, key)
    if slot < 0:
        first = slot = key % (SLOTS // WAYS) * WAYS
        for other in range(first, first + WAYS):
            if table[other]["last"] < table[slot]["last"]:
                slot = other
        warmth = table[slot]
        warmth["key"], warmth["last"], warmth["readers"], warmth["written"] = key, 0, 0, 0
        warmth["faded"][:] = 0
    return slot
