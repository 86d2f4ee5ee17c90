"""A profile: what a user traded, holds, read, was shown and prefers, as a run of facts.

Appending is the only update, and facts are put in time order when they are read. So their order of arrival
makes no difference, and a store needs to know nothing of their meaning.
"""

import struct
from calendar import timegm
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
from xxhash import xxh3_64_digest, xxh32_intdigest

from models.arrays import Records
from models.events.keys import key_of
from models.events.kinds import DAY, repeat_key
from models.events.options import option_of
from models.events.quantities import DECIMALS, EXACT
from models.events.types import AccountSnapshot, Activity, Click, Impression, PreferenceChange, Trade
from models.users import facts as kinds
from models.users.corporate_actions import CorporateActions
from models.users.facts import (
    FACT,
    MERGED,
    OPTION_TERMS,
    READ,
    READ_TALLY,
    SNAPSHOT,
    TALLY,
    TRADE_TALLY,
    tally_of,
)
from models.users.impressions import impression_facts, newest_impressions
from models.users.merging import merge_old_trades
from models.users.preferences import compact_preferences, preference_facts
from models.users.shares import ONE, Shares

FACT_SIZE = FACT.itemsize
MAX_READS = 1_000
COMPACT_EVERY = 64
MAX_PRICE = 1e30

_pack = struct.Struct("<qdqqfIB").pack
# The kind of fact for each side, with a quantity and without one.
_SIDES = {
    "buy": (kinds.BUY, kinds.OPEN_LONG),
    "sell": (kinds.SELL, kinds.CLOSE),
    "short": (kinds.SHORT, kinds.OPEN_SHORT),
    "cover": (kinds.COVER, kinds.CLOSE),
    "watch": (kinds.WATCH, kinds.WATCH),
    "unwatch": (kinds.UNWATCH, kinds.UNWATCH),
}


def _shares(quantity: float | str) -> Shares:
    if not isinstance(quantity, str) and quantity % 1 == 0:
        return int(quantity), 0
    return divmod(round(Decimal(str(quantity)).scaleb(DECIMALS, EXACT)), ONE)


def _option_terms(symbol: str, at: float) -> bytes:
    """Nothing for a stock."""
    if not (option := option_of(symbol)):
        return b""
    expired_at = timegm(option.expiry.timetuple()) + DAY
    return _pack(key_of(symbol), at, key_of(option.underlying), expired_at, 0, MERGED, OPTION_TERMS)


def _click_fact(click: Click, identity: int) -> bytes:
    return _pack(key_of(click.article_id), click.at, 0, 0, 0, identity, READ)


def _trade_fact(trade: Trade, identity: int) -> bytes:
    whole, fraction = _shares(trade.exact_quantity or trade.quantity or 0)
    kind = _SIDES[trade.side][trade.quantity is None]
    fact = _pack(key_of(trade.symbol), trade.at, whole, fraction, trade.price or 0, identity, kind)
    return fact + _option_terms(trade.symbol, trade.at)


def _snapshot_facts(snapshot: AccountSnapshot, identity: int) -> bytes:
    facts = [_pack(0, snapshot.at, 0, 0, 0, identity, SNAPSHOT)]
    for holding in snapshot.positions:
        price = min(abs(holding.value / float(holding.quantity)), MAX_PRICE) if holding.value else 0
        shares = _shares(holding.quantity)
        facts.append(_pack(key_of(holding.symbol), snapshot.at, *shares, price, identity, kinds.HOLDING))
        facts.append(_option_terms(holding.symbol, snapshot.at))
    return b"".join(facts)


_FACTS: dict[type, Callable[[Any, int], bytes]] = {
    Click: _click_fact,
    Trade: _trade_fact,
    AccountSnapshot: _snapshot_facts,
    Impression: impression_facts,
    PreferenceChange: lambda change, _: preference_facts(change),
}


def fact_of(event: Activity) -> bytes:
    """What an event appends to its user's profile: one fact or several."""
    return _FACTS[type(event)](event, xxh32_intdigest(event.id.encode()) or 1)


def identity_of(event: Activity) -> bytes:
    """Eight bytes that tell an event from the same user's others, and are the same for a repeat."""
    kind, day, fields = repeat_key(event)
    named = fields if isinstance(fields, str) else "\0".join(fields)
    return xxh3_64_digest(f"{kind}\0{day}\0{named}".encode())


def profile_of(events: Iterable[Activity], actions: CorporateActions) -> bytes:
    """From all of a user's events, in any order and with repeats."""
    first: dict[object, Activity] = {}
    for event in events:
        first.setdefault(repeat_key(event), event)
    profile = b"".join(map(fact_of, first.values()))
    return compact(profile, actions) if len(profile) >= COMPACT_EVERY * FACT_SIZE else profile


def needs_compacting(profile: bytes, added: int) -> bool:
    """True once in every so many facts, so that the cost of compacting is spread thin."""
    return len(profile) // FACT_SIZE % COMPACT_EVERY < added


def compact(profile: bytes, actions: CorporateActions) -> bytes:
    """In time order, without repeats or outdated snapshots, and with the oldest merged beyond the limits."""
    facts = without_repeats(np.frombuffer(profile, FACT))
    clicked, traded = facts["kind"] <= READ_TALLY, kinds.about_positions(facts)
    parts = _newest_reads(facts[clicked]), _compact_positions(facts[traded], actions)
    kept = b"".join(part.tobytes() for part in parts)
    if (clicked | traded).all():
        return kept
    return (
        kept
        + newest_impressions(facts[facts["kind"] == kinds.SHOWN]).tobytes()
        + compact_preferences(profile)
    )


def _compact_positions(facts: Records, actions: CorporateActions) -> Records:
    terms, facts = facts[facts["kind"] == OPTION_TERMS][::-1], facts[facts["kind"] != OPTION_TERMS]
    terms = terms[np.unique(terms["key"], return_index=True)[1]]  # The latest, which any erasure leaves last.
    if len(snapshots := facts[facts["kind"] == SNAPSHOT]) > 1:
        latest = (facts["at"] == snapshots[-1]["at"]) & (facts["identity"] == snapshots[-1]["identity"])
        facts = facts[(facts["kind"] < SNAPSHOT) | latest]
    facts = merge_old_trades(facts, terms, actions)
    if len(terms):
        facts = np.concatenate((facts, terms[np.isin(terms["key"], facts["key"])]))
    return _in_time_order(facts)


def without_repeats(facts: Records) -> Records:
    """In time order."""
    facts = _in_time_order(facts)
    repeats = facts["identity"][1:] != MERGED
    for name in ("at", "kind", "identity", "key"):
        repeats &= facts[name][1:] == facts[name][:-1]
    return np.delete(facts, np.flatnonzero(repeats) + 1) if repeats.any() else facts


def forget(profile: bytes, until: float) -> bytes:
    """Drop every fact that holds anything from `until` or before."""
    facts = np.frombuffer(profile, FACT)
    return facts[facts["at"] > until].tobytes()


def needs_history(profile: bytes, actions: CorporateActions, erased_at: float | None = None) -> bool:
    """Whether a late event, a corporate action or an erasure falls among trades that were merged.

    If so, the positions are an estimate, and `profile_of` all the user's events makes them exact.
    """
    facts = np.frombuffer(profile, FACT)
    runs = facts.view(TALLY)[facts["kind"] == TRADE_TALLY]
    if not len(runs):
        return False
    snapshot_at = facts["at"][facts["kind"] == SNAPSHOT].max(initial=-np.inf)
    if erased_at is not None and ((runs["at"] <= erased_at) & (erased_at < runs["last"])).any():
        return True
    runs, steps = runs[(runs["last"] > snapshot_at) & (runs["key"] != 0)], actions.steps
    if (runs["at"] <= snapshot_at).any():
        return True
    for step in steps[np.isin(steps["key"], runs["key"])]:
        if ((runs["key"] == step["key"]) & (runs["at"] < step["at"]) & (step["at"] <= runs["last"])).any():
            return True
    is_trade = (facts["kind"] > TRADE_TALLY) & (facts["kind"] <= kinds.CLOSE) & (facts["identity"] != MERGED)
    late = facts[is_trade & (facts["at"] > snapshot_at) & (facts["at"] <= runs["last"].max(initial=-np.inf))]
    merged_until = dict(sorted(runs[["key", "last"]].tolist())) if len(late) else {}
    return any(at <= merged_until.get(key, -np.inf) for key, at in late[["key", "at"]].tolist())


def _in_time_order(facts: Records) -> Records:
    return facts.take(np.lexsort((facts["key"], facts["identity"], facts["kind"], facts["at"])))


def _newest_reads(facts: Records) -> Records:
    """Beyond the limit only a count is kept of repeated clicks on an article, and of the oldest."""
    reads = np.flatnonzero(facts["kind"] == READ)[::-1]
    if len(reads) <= MAX_READS:
        return facts
    kept = np.zeros(len(facts), bool)
    kept[reads[np.sort(np.unique(facts["key"][reads], return_index=True)[1])[:MAX_READS]]] = True
    return np.concatenate((tally_of(facts[~kept], READ_TALLY), facts[kept]))
