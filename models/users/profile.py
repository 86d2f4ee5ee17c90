"""A profile: what a user traded and read, as a run of fixed-size facts.

Facts of one kind about one subject merge by sum, minimum and maximum, so their order of arrival makes no
difference. Appending is the only update, and a store needs to know nothing of their meaning.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from xxhash import xxh3_64_digest

from models.arrays import Indices, Records
from models.events.keys import key_of
from models.events.types import AccountSnapshot, Activity, Click

FACT = np.dtype(
    [
        ("key", "<i8"),  # Of the symbol or the article id.
        ("first", "<f8"),
        ("last", "<f8"),
        ("quantity", "<i8"),  # In millionths, so that sums are exact in any order.
        ("count", "<u4"),
        ("kind", "u1"),
    ]
)
FACT_SIZE = FACT.itemsize
_pack = struct.Struct("<qddqIB").pack

# BUY and SELL have a quantity, OPEN and CLOSE have none. The OLD kinds only count what was dropped.
READ, WATCH, BUY, SELL, OPEN, CLOSE, OLD_READS, OLD_TRADES = range(8)
_WITH_QUANTITY = {"watch": WATCH, "buy": BUY, "sell": SELL}
_WITHOUT_QUANTITY = {"watch": WATCH, "buy": OPEN, "sell": CLOSE}

MAX_READS = 1_000
MAX_TRADE_FACTS = 20_000
COMPACT_EVERY = 64


def fact_of(event: Activity) -> bytes:
    if isinstance(event, Click):
        return _pack(key_of(event.article_id), event.at, event.at, 0, 1, READ)
    if isinstance(event, AccountSnapshot) or event.side not in _WITH_QUANTITY:
        return _pack(0, event.at, event.at, 0, 1, OLD_TRADES)
    if event.quantity is None:
        return _pack(key_of(event.symbol), event.at, event.at, 0, 1, _WITHOUT_QUANTITY[event.side])
    millionths = min(round(abs(event.quantity) * 1e6), 1 << 60)
    return _pack(key_of(event.symbol), event.at, event.at, millionths, 1, _WITH_QUANTITY[event.side])


def identity_of(event: Activity) -> bytes:
    """Eight bytes that tell an event from the same user's others, and are the same on redelivery."""
    return xxh3_64_digest(event.id.encode(), seed=isinstance(event, Click))


def facts_of(profiles: Sequence[bytes]) -> tuple[Records, Indices]:
    """All the facts in one array, and where each profile's start: shape (profiles + 1,)."""
    ends = np.fromiter(accumulate(map(len, profiles), initial=0), np.int64, len(profiles) + 1)
    return np.frombuffer(b"".join(profiles), FACT), (ends // FACT_SIZE).astype(np.int32)


def needs_compacting(profile: bytes, added: int) -> bool:
    """True once in every so many facts, so that the cost of compacting is spread thin."""
    return len(profile) // FACT_SIZE % COMPACT_EVERY < added


def compact(profile: bytes) -> bytes:
    """Merge repeated facts, and keep only a count of the oldest beyond the limits."""
    facts = _merged(np.frombuffer(profile, FACT))
    facts = facts[np.lexsort((facts["key"], -facts["last"]))]
    kinds = facts["kind"]
    old_reads = np.flatnonzero(kinds == READ)[MAX_READS:]
    old_trades = np.flatnonzero((kinds >= WATCH) & (kinds <= CLOSE))[MAX_TRADE_FACTS:]
    for old, tally in ((old_reads, OLD_READS), (old_trades, OLD_TRADES)):
        facts["kind"][old], facts["key"][old], facts["quantity"][old] = tally, 0, 0
    return _merged(facts).tobytes()


def forget(profile: bytes, until: float) -> bytes:
    """Drop every fact that holds anything from `until` or before."""
    facts = np.frombuffer(profile, FACT)
    return facts[facts["first"] > until].tobytes()


def _merged(facts: Records) -> Records:
    if not len(facts):
        return facts.copy()
    facts = facts[np.lexsort((facts["kind"], facts["key"]))]
    differs = (np.diff(facts["key"]) != 0) | (np.diff(facts["kind"]) != 0)
    starts = np.flatnonzero(np.concatenate(([True], differs)))
    merged = facts[starts]
    merged["first"] = np.minimum.reduceat(facts["first"], starts)
    merged["last"] = np.maximum.reduceat(facts["last"], starts)
    merged["quantity"] = np.add.reduceat(facts["quantity"], starts)
    merged["count"] = np.add.reduceat(facts["count"], starts)
    return merged
