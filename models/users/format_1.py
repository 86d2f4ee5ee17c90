"""Profiles as format 1 of the Redis state had them: sums for each symbol and side, not single trades."""

import numpy as np
from xxhash import xxh3_64_digest

from models.arrays import Records
from models.events.types import Activity, Click
from models.users import facts as kinds
from models.users.facts import FACT, MERGED, TALLY
from models.users.shares import ONE

_SUM = np.dtype(
    [
        ("key", "<i8"),
        ("first", "<f8"),
        ("last", "<f8"),
        ("millionths", "<i8"),
        ("count", "<u4"),
        ("kind", "u1"),
    ]
)
_READ, _WATCH, _BUY, _SELL, _OPEN, _CLOSE, _OLD_READS, _OLD_TRADES = range(8)
_KINDS = (kinds.READ, kinds.WATCH, kinds.BUY, kinds.SELL, kinds.OPEN_LONG, kinds.CLOSE)
_MILLION = 10**6


def format_1_identity_of(event: Activity) -> bytes:
    return xxh3_64_digest(event.id.encode(), seed=isinstance(event, Click))


def from_format_1(profile: bytes) -> bytes:
    sums = np.frombuffer(profile, _SUM)
    facts, tallies, reread = [], [], []
    # The events' ids are not known, so a fact's place serves as its identity.
    for identity, (key, first, last, millionths, count, kind) in enumerate(sums.tolist(), 1):
        if kind == _OLD_READS or (kind == _READ and count > 1):
            reread.append((first, count - (kind == _READ), last))
        elif kind == _OLD_TRADES or count > 1:
            tallies.append((key, first, count, last, 0, MERGED, kinds.TRADE_TALLY))
        if kind < _OLD_READS:
            at, shares = first if kind in (_BUY, _SELL) else last, divmod(millionths * (ONE // _MILLION), ONE)
            facts.append(
                (key, at, *shares, 0, identity if count == 1 or kind == _READ else MERGED, _KINDS[kind])
            )
    if reread:
        firsts, counts, lasts = zip(*reread, strict=True)
        tallies.append((0, min(firsts), sum(counts), max(lasts), 0, MERGED, kinds.READ_TALLY))
    traded = sums[(sums["kind"] >= _BUY) & (sums["kind"] <= _CLOSE)]
    for key in np.unique(
        traded["key"][traded["kind"] % 2 == 1]
    ).tolist():  # Those with a sale of either kind.
        if ending := _ending(traded[traded["key"] == key]):
            facts.append((key, ending[0], 0, 0, 0, MERGED, ending[1]))
    return np.array(tallies, TALLY).tobytes() + np.array(facts, FACT).tobytes()


def _ending(sums: Records) -> tuple[float, int] | None:
    """A last fact for one symbol, where its sums would otherwise give a wrong position."""
    buys, sales, closes = (sums[sums["kind"] == kind] for kind in (_BUY, _SELL, _CLOSE))
    sized, last = np.concatenate((buys, sales)), float(np.nextafter(sums["last"].max(), np.inf))
    net = sum(buys["millionths"].tolist()) - sum(sales["millionths"].tolist())
    closed = closes["last"].max(initial=-np.inf)
    if (sums["last"][sums["kind"] == _OPEN] > closed).any():
        return None
    if ((sized["first"] <= closed) & (closed < sized["last"])).any():
        # How much was traded since everything was sold is not known.
        return last, kinds.OPEN_LONG if net > 0 and (buys["last"] > closed).any() else kinds.CLOSE
    # Each quantity was rounded to a millionth, which could leave a trace of a position that was sold.
    return (last, kinds.CLOSE) if 0 < net <= sized["count"].sum() / 2 else None
