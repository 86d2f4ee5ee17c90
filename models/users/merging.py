"""Merging a very active user's older trades, so that their profile stays small.

A symbol's trades between two corporate actions become a tally and their net. The positions do not change,
but an event that arrives later still, and belongs among those trades, can no longer be put in its place.
"""

import numpy as np

from models.arrays import Records
from models.events.kinds import DAY
from models.users.corporate_actions import CorporateActions
from models.users.facts import (
    AT_LEAST,
    AT_MOST,
    BUY,
    CLOSE,
    COVER,
    FACT,
    MERGED,
    OPEN_LONG,
    OPEN_SHORT,
    SELL,
    SHORT,
    SNAPSHOT,
    TALLY,
    TRADE_TALLY,
    UNWATCH,
    WATCH,
    ends_of,
    facts_of,
    tally_of,
)
from models.users.ledger import EFFECT, fold
from models.users.shares import LARGEST, ONE

MAX_TRADES = 2_000  # The newest so many are kept as they came.
SLACK = 1.2  # Merging waits until there are this many times more, so that it is seldom done.
MAX_TRADE_FACTS = 20_000
DAYS_KEPT_APART = 2  # A late snapshot or split mostly falls between the latest days of trading.


def merge_old_trades(facts: Records, option_terms: Records, actions: CorporateActions) -> Records:
    """`facts` are trades in time order, without repeats, and at most one snapshot."""
    is_trade = facts["kind"] < SNAPSHOT
    unmerged = is_trade & (facts["identity"] != MERGED)
    if unmerged.sum() <= MAX_TRADES * SLACK and len(facts) <= MAX_TRADE_FACTS:
        return facts
    effects, (readable, starts) = np.zeros(len(facts), EFFECT), facts_of([facts.tobytes()])
    _, positions = fold(readable, readable.view(TALLY), starts, actions.steps, 0.0, effects)

    cut = max(facts["at"][unmerged][:-MAX_TRADES], default=-np.inf)
    old = is_trade & (facts["at"] <= cut)
    old &= np.isin(facts["key"], facts["key"][old & unmerged])
    days = np.unique(facts["at"][old] // DAY)[-DAYS_KEPT_APART:] * DAY
    breaks = np.concatenate((days, np.nextafter(facts["at"][facts["kind"] == SNAPSHOT], np.inf)))
    places, ends = np.flatnonzero(old), ends_of(facts)
    places = places[np.argsort(facts["key"][places], kind="stable")]
    merged: list[bytes] = []
    for own in np.split(places, np.flatnonzero(np.diff(facts["key"][places])) + 1) if len(places) else ():
        steps, key = actions.steps, facts["key"][own[0]]
        times = np.concatenate((breaks, steps["at"][(steps["key"] == key) | (steps["to"] == key)]))
        # What was merged once cannot be parted again.
        reach = np.maximum.accumulate(ends[own])
        cuts = [cut for cut in set(np.searchsorted(facts["at"][own], times).tolist()) if 0 < cut < len(own)]
        for run in np.split(own, sorted(cut for cut in cuts if reach[cut - 1] < facts["at"][own[cut]])):
            merged.append(_merged(facts[run], effects[run]))
    facts = np.concatenate((np.frombuffer(b"".join(merged), FACT), facts[~old]))
    facts = _only_counted(facts, option_terms["key"][option_terms["fraction"] <= cut])
    held = np.concatenate((positions["key"][positions["held"]], actions.steps["key"]))
    return facts if len(facts) <= MAX_TRADE_FACTS else _without_stale_symbols(facts, held)


def _merged(run: Records, effects: Records) -> bytes:
    """Facts that do what a run of one symbol's facts did."""
    rows = run.tolist()
    key, prices = rows[0][0], run["price"][run["price"] > 0]
    facts: list[tuple[float, ...]] = []
    sized: list[int] = []  # The places of the trades with a quantity, since the last one without.
    net, mixed, stopped = 0, False, False
    watch = reset = None
    for place, (_, at, whole, fraction, _, _, kind) in enumerate(rows):
        if kind in (WATCH, UNWATCH):
            watch = key, at, 0, 0, 0, MERGED, kind
        elif kind in (OPEN_LONG, OPEN_SHORT, CLOSE):
            reset = key, at, 0, 0, 0, MERGED, kind
            net, stopped, sized = 0, False, []
        elif kind != TRADE_TALLY:
            net += (whole * ONE + fraction) * (1 if kind in (BUY, COVER) else -1 if kind <= SELL else 0)
            mixed |= kind in (SHORT, COVER)
            stopped |= bool(effects["stopped"][place])
            sized.append(place)
    facts += filter(None, (watch, reset))
    if sized:
        at = rows[sized[0]][1]
        if net or mixed:
            kind = (COVER if net > 0 else SHORT) if mixed else BUY if net > 0 else SELL
            facts.append((key, at, *divmod(min(abs(net), LARGEST * ONE), ONE), 0, MERGED, kind))
        before, after = effects["before"][sized[0]].tolist(), effects["after"][sized[-1]].tolist()
        if stopped and (excess := (after[0] - before[0]) * ONE + after[1] - before[1] - net):
            facts.append((key, at, *after, 0, MERGED, AT_LEAST if excess > 0 else AT_MOST))
    tally = tally_of(run, TRADE_TALLY, key, prices[-1] if len(prices) else 0.0)
    return tally.tobytes() + np.array(facts, FACT).tobytes()


def _without_stale_symbols(facts: Records, held: Records) -> Records:
    """Only a count is kept of the symbols that were traded longest ago. Those still held go last."""
    keys, symbol_of, sizes = np.unique(facts["key"], return_inverse=True, return_counts=True)
    latest = np.full(len(keys), -np.inf)
    np.maximum.at(latest, symbol_of, facts["at"])
    best_first = np.lexsort((latest, np.isin(keys, held)))[::-1]
    stale = keys[best_first[sizes[best_first].cumsum() > 0.9 * MAX_TRADE_FACTS]]
    return _only_counted(facts, stale)


def _only_counted(facts: Records, keys: Records) -> Records:
    """The trades in these symbols join one tally, whose key is 0."""
    if not len(keys):
        return facts
    dropped = np.isin(facts["key"], np.append(keys, 0)) & (facts["kind"] < SNAPSHOT)
    if not dropped.any():
        return facts
    return np.concatenate((tally_of(facts[dropped], TRADE_TALLY), facts[~dropped]))
