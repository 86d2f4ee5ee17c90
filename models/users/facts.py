"""The layout of a stored profile: a run of fixed-size facts, in the order that they arrived."""

import struct
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from models.arrays import Flags, Indices, Records

_HEAD = [("key", "<i8"), ("at", "<f8")]  # The key is that of a symbol or an article id.
_TAIL = [
    ("price", "<f4"),  # Of one share, or 0.
    ("identity", "<u4"),  # Of its event. It is MERGED in a fact that is no longer one event.
    ("kind", "u1"),
]
FACT = np.dtype([*_HEAD, ("whole", "<i8"), ("fraction", "<i8"), *_TAIL])  # A quantity: see shares.py.
# The same bytes, for the two kinds that count the events from `at` to `last` in place of keeping them.
TALLY = np.dtype([*_HEAD, ("count", "<i8"), ("last", "<f8"), *_TAIL])
# The same bytes again, for the kinds that spread a payload over several facts. The key numbers those.
PACKED = np.dtype([*_HEAD, ("payload", "V20"), *_TAIL[1:]])
MERGED = 0

# Facts of equal time apply in this order, so a purchase comes before a sale and a snapshot includes both.
READ, READ_TALLY, TRADE_TALLY = range(3)
OPEN_LONG, OPEN_SHORT = range(3, 5)  # Without a quantity.
BUY, SHORT, COVER, SELL = range(5, 9)
AT_LEAST, AT_MOST = range(9, 11)  # What merged trades left, if a sale or a cover among them stopped at zero.
CLOSE, WATCH, UNWATCH, SNAPSHOT, HOLDING = range(11, 16)
OPTION_TERMS = 16  # `whole` is the key of the underlying, and `fraction` the second at which it has expired.
PREFERENCE, SHOWN = range(17, 19)  # Both are PACKED: see preferences.py and impressions.py.

_pack = struct.Struct("<qd20sIB").pack


def about_positions(facts: Records) -> Flags:
    """A kind that is about anything else takes a number after these."""
    flags: Flags = (facts["kind"] >= TRADE_TALLY) & (facts["kind"] <= OPTION_TERMS)
    return flags


def packed_facts(payload: bytes, padding: bytes, at: float, kind: int, identity: int = MERGED) -> bytes:
    size = PACKED["payload"].itemsize
    parts = (payload[start : start + size].ljust(size, padding) for start in range(0, len(payload), size))
    return b"".join([_pack(nth, at, part, identity, kind) for nth, part in enumerate(parts)])


def facts_of(profiles: Sequence[bytes]) -> tuple[Records, Indices]:
    """All the facts in one array, and where each profile's start: shape (profiles + 1,)."""
    ends = np.fromiter(accumulate(map(len, profiles), initial=0), np.int64, len(profiles) + 1)
    return np.frombuffer(b"".join(profiles), FACT), (ends // FACT.itemsize).astype(np.int32)


def ends_of(facts: Records) -> Records:
    """The time of the last event in each fact."""
    is_tally = (facts["kind"] == READ_TALLY) | (facts["kind"] == TRADE_TALLY)
    return np.where(is_tally, facts.view(TALLY)["last"], facts["at"])


def counts_of(facts: Records) -> Records:
    """How many trades or clicks each fact stands for."""
    is_tally = (facts["kind"] == READ_TALLY) | (facts["kind"] == TRADE_TALLY)
    is_event = (facts["identity"] != MERGED) & (facts["kind"] < SNAPSHOT)
    return np.where(is_tally, facts.view(TALLY)["count"], is_event)


def tally_of(facts: Records, kind: int, key: int = 0, price: float = 0.0) -> Records:
    """One fact that counts all of these."""
    tally = key, facts["at"].min(), counts_of(facts).sum(), ends_of(facts).max(), price, MERGED, kind
    return np.array([tally], TALLY).view(FACT)
