"""Folding each user's facts, and the corporate actions between them, into positions in time order."""

from typing import Any

import numpy as np

from models.arrays import Indices, Records, kernel, leaf
from models.users.facts import (
    HOLDING,
    MERGED,
    OPTION_TERMS,
    SNAPSHOT,
    TRADE_TALLY,
    UNWATCH,
    WATCH,
)
from models.users.position import RUNNING_POSITION, begin, enter_merged, get, move, reset, split, trade
from models.users.shares import ZERO, as_float, sign

POSITION = np.dtype(
    [
        ("key", "i8"),  # Of its symbol now, after any rename.
        ("underlying", "i8"),  # The same for an option's underlying, and 0 for a stock.
        ("last", "f8"),
        ("events", "i8"),  # Trades and watches.
        ("trades", "i8"),  # The same, but at least 1: a holding from a snapshot was traded once.
        ("quantity", "f8"),  # Negative if short, and NaN if unknown.
        ("value", "f8"),  # At the last known price. Never negative, and NaN if unknown.
        ("whole", "i8"),  # These two are the exact quantity.
        ("fraction", "i8"),
        ("direction", "i1"),  # 1 if long, -1 if short and 0 if flat.
        ("held", "?"),  # Long or short.
        ("watched", "?"),
    ],
    align=True,
)
# A corporate action, for one symbol. A table of them is sorted by key and rank.
STEP = np.dtype(
    [("key", "i8"), ("rank", "i8"), ("at", "f8"), ("to", "i8"), ("numerator", "i8"), ("denominator", "i8")]
)
# What a trade with a quantity did: the shares before and after it, and whether it stopped at zero.
EFFECT = np.dtype([("before", "i8", (2,)), ("after", "i8", (2,)), ("stopped", "?")], align=True)
# A Shell sort is quick on facts that are nearly in order, and compiles in a fraction of numpy's sorts' time.
SHELL_GAPS = (3785, 701, 132, 23, 4, 1)


@kernel
def fold(
    facts: Records, tallies: Records, starts: Indices, steps: Records, now: float, effects: Records
) -> tuple[Indices, Records]:
    """Each user's positions, and where they start. `tallies` is `facts` viewed as TALLY.

    Corporate actions after both `now` and a user's last fact are left out, and so are options that have
    expired by `now`. `effects` is empty, or has a
    row for each fact, to be filled in.
    """
    longest = most_facts(starts)
    running = np.empty(longest + len(steps), RUNNING_POSITION)
    # A hash table of the rows of `running`. Each user numbers theirs from `base`, so it is never cleared.
    rows = hash_table(len(running))
    positions, position_starts = np.empty(len(facts), POSITION), np.zeros_like(starts)
    scratch = np.empty(longest, np.int64)
    base = found = 0
    for user in range(len(starts) - 1):
        order = scratch[: _in_time_order(facts, starts[user], starts[user + 1], scratch)]
        used = _fold_user(facts, tallies, order, steps, now, effects, running, rows, base)
        for row in range(used):
            own = running[row]
            if (own["traded"] or own["watched"]) and not 0 < own["expired_at"] <= now:
                _finish(own, positions[found])
                positions[found]["underlying"] = _renamed(steps, own["underlying"], own["last"], now)
                found += 1
        base, position_starts[user + 1] = base + used, found
    return position_starts, positions[:found]


@leaf
def most_facts(starts: Indices) -> int:
    most = 0
    for user in range(len(starts) - 1):
        most = max(most, starts[user + 1] - starts[user])
    return most


@kernel
def hash_table(entries: int) -> Records:
    """Empty slots, a power of two of them, and at least twice as many as `entries`."""
    return np.full(1 << int(np.log2(entries + 1) + 2), -1, np.int64)


@leaf
def _in_time_order(facts: Records, start: int, end: int, order: Records) -> int:
    """Fills `order` with the places of the facts that bear on positions, and gives their number.

    Of the snapshots, only the latest does.
    """
    latest = (-np.inf, 0)
    for place in range(start, end):
        if facts[place]["kind"] == SNAPSHOT and latest < (facts[place]["at"], int(facts[place]["identity"])):
            latest = facts[place]["at"], int(facts[place]["identity"])
    count, in_order = 0, True
    for place in range(start, end):
        fact = facts[place]
        outdated = SNAPSHOT <= fact["kind"] <= HOLDING and latest != (fact["at"], int(fact["identity"]))
        if TRADE_TALLY <= fact["kind"] <= OPTION_TERMS and not outdated:
            in_order &= not count or _precedes(facts, order[count - 1], place)
            order[count], count = place, count + 1
    for gap in SHELL_GAPS:
        for nth in range(gap, 0 if in_order else count):
            place, slot = order[nth], nth
            while slot >= gap and _precedes(facts, place, order[slot - gap]):
                order[slot], slot = order[slot - gap], slot - gap
            order[slot] = place
    return count


@leaf
def _precedes(facts: Records, place: int, other: int) -> bool:
    ours, theirs = _rank(facts[place]), _rank(facts[other])
    return place < other if ours == theirs else ours < theirs


@leaf
def _rank(fact: Any) -> tuple[float, int]:
    return fact["at"], np.int64(fact["kind"]) << 32 | np.int64(fact["identity"])  # type: ignore[return-value]


@leaf
def _fold_user(
    facts: Records,
    tallies: Records,
    order: Records,
    steps: Records,
    now: float,
    effects: Records,
    running: Records,
    rows: Records,
    base: int,
) -> int:
    """Gives how many rows of `running` it used."""
    used, due, whole_account_known = 0, np.inf, False
    for nth, place in enumerate(order):
        fact, previous = facts[place], facts[order[nth - 1]]
        kind, at = fact["kind"], fact["at"]
        if (
            nth
            and fact["identity"] != MERGED
            and (_rank(fact), fact["key"]) == (_rank(previous), previous["key"])
        ):
            continue  # It was sent again after the store had forgotten its identity.
        if at >= due:
            used, due = _take_steps(steps, at, running, rows, base, used)
        if kind == SNAPSHOT:
            whole_account_known = True
            for row in range(used):
                reset(running[row], ZERO, 0)
            continue
        if not fact["key"]:
            continue  # A count of trades in symbols that were dropped.
        row = _row_of(fact["key"], running, rows, base, used)
        position = running[row]
        used = max(used, row + 1)
        if position["last"] == -np.inf:
            position["next_step"] = _next_step(steps, fact["key"], at, len(steps))
            due = min(due, steps[position["next_step"]]["at"] if position["next_step"] >= 0 else np.inf)
        before, stopped = get(position["shares"]), _apply(position, fact, tallies[place], whole_account_known)
        if len(effects):
            effect = effects[place]
            effect["before"][0], effect["before"][1] = before
            effect["after"][0], effect["after"][1] = get(position["shares"])
            effect["stopped"] = stopped
    return _take_steps(steps, now, running, rows, base, used)[0] if now >= due else used


@leaf
def _apply(position: Any, fact: Any, tally: Any, whole_account_known: bool) -> bool:
    kind = fact["kind"]
    if kind == OPTION_TERMS:
        position["underlying"], position["expired_at"] = get(fact)
        return False
    position["last"] = max(position["last"], tally["last"] if kind == TRADE_TALLY else fact["at"])
    position["events"] += (
        tally["count"] if kind == TRADE_TALLY else fact["identity"] != MERGED and kind != HOLDING
    )
    if fact["price"]:
        position["price"] = fact["price"]
    if kind == TRADE_TALLY:
        enter_merged(position, tally)
    elif kind == HOLDING:
        position["traded"] = True
        reset(position, get(fact), 0)
    elif kind in (WATCH, UNWATCH):
        position["watched"] = kind == WATCH
    else:
        return trade(position, fact, whole_account_known)
    return False


@leaf
def _take_steps(
    steps: Records, until: float, running: Records, rows: Records, base: int, used: int
) -> tuple[int, float]:
    """Apply the corporate actions up to a time. Gives the rows in use, and the time of the next action."""
    while True:
        first = -1
        for row in range(used):
            own = running[row]["next_step"]
            if own >= 0 and (first < 0 or steps[own]["rank"] < steps[running[first]["next_step"]]["rank"]):
                first = row
        if first < 0:
            return used, np.inf
        step = steps[running[first]["next_step"]]
        if step["at"] > until:
            return used, step["at"]
        split(running[first], step["numerator"], step["denominator"])
        row = _row_of(step["to"], running, rows, base, used)
        if row != first:
            used = max(used, row + 1)
            move(running[first], running[row])
        running[row]["next_step"] = _next_step(steps, step["to"], step["at"], step["rank"])


@leaf
def _renamed(steps: Records, key: int, since: float, now: float) -> int:
    row = _next_step(steps, key, since, len(steps)) if key else -1
    while row >= 0 and steps[row]["at"] <= now:
        key = steps[row]["to"]
        row = _next_step(steps, key, steps[row]["at"], steps[row]["rank"])
    return key


@leaf
def _next_step(steps: Records, key: int, at: float, rank: int) -> int:
    """The row of the symbol's first action after that time and rank, or -1."""
    low, high = 0, len(steps)
    while low < high:
        middle = steps[(low + high) // 2]
        if (middle["key"], middle["at"], middle["rank"]) <= (key, at, rank):
            low = (low + high) // 2 + 1
        else:
            high = (low + high) // 2
    return low if low < len(steps) and steps[low]["key"] == key else -1


@leaf
def _row_of(key: int, running: Records, rows: Records, base: int, used: int) -> int:
    """A symbol that has no row yet gets row `used`."""
    slot = key & (len(rows) - 1)
    while rows[slot] >= base:
        if running[rows[slot] - base]["key"] == key:
            return int(rows[slot] - base)
        slot = (slot + 1) & (len(rows) - 1)
    rows[slot] = base + used
    begin(running[used], key)
    return used


@leaf
def _finish(running: Any, position: Any) -> None:
    shares = get(running["shares"])
    position["key"], position["last"], position["watched"] = (
        running["key"],
        running["last"],
        running["watched"],
    )
    position["events"], position["trades"] = running["events"], max(running["events"], 1)
    position["whole"], position["fraction"] = shares
    position["direction"] = running["unsized"] or sign(shares)
    position["held"] = position["direction"] != 0
    position["quantity"] = np.nan if running["unsized"] else as_float(shares)
    priced = running["price"] > 0 or not position["held"]
    position["value"] = abs(position["quantity"]) * running["price"] if priced else np.nan
