"""What a profile's facts add up to: a position in each symbol, and the articles read."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Indices, Records, kernel, leaf
from models.events.times import rfc3339
from models.users.profile import BUY, CLOSE, FACT, OLD_READS, OPEN, READ, SELL, compact, facts_of

POSITION = np.dtype([("key", "i8"), ("last", "f8"), ("trades", "i8"), ("held", "?")], align=True)
READING = np.dtype([("key", "i8"), ("last", "f8")])


class Histories(NamedTuple):
    """A batch of users. User i has `positions[position_starts[i]:position_starts[i + 1]]`, and so on."""

    position_starts: Indices
    positions: Records
    reading_starts: Indices
    readings: Records  # One to an article, newest first.


def histories_of(profiles: Sequence[bytes]) -> Histories:
    return Histories(*_add_up(*facts_of(profiles)))


def symbol_keys(profile: bytes) -> list[int]:
    keys: list[int] = histories_of([profile]).positions["key"].tolist()
    return keys


def describe(user_id: str, profile: bytes, symbols: Mapping[int, str]) -> dict[str, Any]:
    """The profile as HTTP and `replay` show it. `symbols` gives the symbol of each of `symbol_keys`."""
    facts = np.frombuffer(profile, FACT)
    clicked = np.isin(facts["kind"], (READ, OLD_READS))
    history = histories_of([compact(profile)])
    positions = sorted(
        (symbols[key], last, trades, held) for key, last, trades, held in history.positions.tolist()
    )
    return {
        "user_id": user_id,
        "events": {
            "trades": int(facts["count"][~clicked].sum()),
            "clicks": int(facts["count"][clicked].sum()),
        },
        "holdings": [symbol for symbol, _, _, held in positions if held],
        "symbols": {
            symbol: {"trades": trades, "last_at": rfc3339(last)} for symbol, last, trades, _ in positions
        },
        "articles_read": len(history.readings),
        "last_active_at": rfc3339(facts["last"].max()) if len(facts) else None,
    }


@kernel
def _add_up(facts: Records, starts: Indices) -> tuple[Indices, Records, Indices, Records]:
    positions, readings = np.empty(len(facts), POSITION), np.empty(len(facts), READING)
    position_starts, reading_starts = np.zeros_like(starts), np.zeros_like(starts)
    traded = read = 0
    for user in range(len(starts) - 1):
        own = facts[starts[user] : starts[user + 1]]
        by_key = np.argsort(own["key"])
        begin = 0
        for end in range(1, len(own) + 1):
            if end < len(own) and own[by_key[end]]["key"] == own[by_key[begin]]["key"]:
                continue
            traded += _position(own, by_key[begin:end], positions[traded])
            read += _reading(own, by_key[begin:end], readings[read])
            begin = end
        mine = readings[reading_starts[user] : read]
        mine[:] = mine[np.argsort(-mine["last"])]
        position_starts[user + 1], reading_starts[user + 1] = traded, read
    return position_starts, positions[:traded], reading_starts, readings[:read]


@leaf
def _position(facts: Records, group: Records, position: Any) -> bool:
    """Fold the trades among the facts about one key. False if there are none."""
    net = trades = 0
    last = bought = opened = sold = closed = -np.inf
    for index in group:
        fact = facts[index]
        kind, at = fact["kind"], fact["last"]
        if kind == READ or kind >= OLD_READS:
            continue
        trades += fact["count"]
        last = max(last, at)
        if kind == BUY:
            net, bought = net + fact["quantity"], max(bought, at)
        elif kind == SELL:
            net, sold = net - fact["quantity"], max(sold, at)
        elif kind == OPEN:
            opened = max(opened, at)
        elif kind == CLOSE:
            closed = max(closed, at)
    position["key"], position["last"], position["trades"] = facts[group[0]]["key"], last, trades
    # A sale without a quantity sells everything. Any sale ends a position that has no quantity.
    position["held"] = (net > 0 and bought > closed) or opened > max(sold, closed)
    return trades > 0


@leaf
def _reading(facts: Records, group: Records, reading: Any) -> bool:
    """Fold the clicks among the facts about one key. False if there are none."""
    last = -np.inf
    for index in group:
        if facts[index]["kind"] == READ:
            last = max(last, facts[index]["last"])
    reading["key"], reading["last"] = facts[group[0]]["key"], last
    return last > -np.inf
