"""One user's position in one symbol, and what each fact and corporate action does to it."""

from typing import Any

import numpy as np

from models.arrays import leaf
from models.users.facts import AT_LEAST, BUY, CLOSE, COVER, OPEN_LONG, OPEN_SHORT, SELL, SHORT
from models.users.shares import (
    LIMB,
    ZERO,
    Shares,
    add,
    larger,
    magnitude,
    negate,
    scale,
    sign,
    smaller,
    subtract,
)

_SHARES = np.dtype([("whole", "i8"), ("fraction", "i8")])
RUNNING_POSITION = np.dtype(
    [
        ("key", "i8"),
        ("shares", _SHARES),
        ("unsized", "i8"),  # 1 if long and -1 if short by an unknown amount, and then `shares` is zero.
        ("last", "f8"),
        ("price", "f8"),
        ("events", "i8"),
        ("underlying", "i8"),  # These two are 0 unless it is an option.
        ("expired_at", "i8"),
        ("next_step", "i8"),  # The row of the next corporate action on this symbol, or -1.
        # What was bought and shorted at the time `instant`, whose trades have no known order.
        ("instant", "f8"),
        ("bought", _SHARES),
        ("shorted", _SHARES),
        # Up to this time some trades were merged, and `excess` is what stopping at zero added to their sum.
        ("merged_until", "f8"),
        ("excess", _SHARES),
        ("ever_short", "?"),
        ("rounded", "?"),  # A ratio left it with over nine decimals.
        ("traded", "?"),
        ("watched", "?"),
    ],
    align=True,
)
# A sale that leaves less closes the position: the rest is a producer's float error, or its rounding.
DUST, ROUNDED_DUST = (0, LIMB), (0, 1000 * LIMB)


@leaf
def get(field: Any) -> Shares:
    return field["whole"], field["fraction"]


@leaf
def put(field: Any, shares: Shares) -> None:
    field["whole"], field["fraction"] = shares


@leaf
def begin(position: Any, key: int) -> None:
    position["key"], position["next_step"], position["events"], position["price"] = key, -1, 0, 0.0
    position["last"] = position["instant"] = position["merged_until"] = -np.inf
    position["underlying"] = position["expired_at"] = 0
    position["ever_short"] = position["traded"] = position["watched"] = False
    reset(position, ZERO, 0)


@leaf
def reset(position: Any, shares: Shares, unsized: int) -> None:
    put(position["shares"], shares)
    put(position["excess"], ZERO)
    position["unsized"], position["rounded"] = unsized, False


@leaf
def enter_merged(position: Any, tally: Any) -> None:
    if tally["at"] > position["merged_until"]:
        put(position["excess"], ZERO)
    position["traded"], position["merged_until"] = True, max(position["merged_until"], tally["last"])


@leaf
def trade(position: Any, fact: Any, whole_account_known: bool) -> bool:
    """Apply a fact from OPEN_LONG to CLOSE. True if stopping at zero changed what it did."""
    kind, size, held = fact["kind"], get(fact), get(position["shares"])
    position["traded"] = True
    if kind in (OPEN_LONG, OPEN_SHORT, CLOSE):
        reset(position, ZERO, 1 if kind == OPEN_LONG else -1 if kind == OPEN_SHORT else 0)
        return False
    if position["unsized"] or (kind > SELL and whole_account_known):
        return False
    if fact["at"] > position["merged_until"]:
        put(position["excess"], ZERO)
    if kind > SELL:
        plain, result = held, larger(held, size) if kind == AT_LEAST else smaller(held, size)
    else:
        plain = result = add(held, size if kind in (BUY, COVER) else negate(size))
        if not whole_account_known:
            result = add(held, _effective(position, fact))
    put(position["excess"], add(get(position["excess"]), subtract(result, plain)))
    dust = ROUNDED_DUST if position["rounded"] else DUST
    closes = magnitude(result) < smaller(dust, magnitude(held)) or sign(held) * sign(result) < 0
    put(position["shares"], ZERO if closes and magnitude(result) < dust else result)
    return result != plain


@leaf
def _effective(position: Any, fact: Any) -> Shares:
    """A trade's signed size, less what a sale or a cover must owe to trades that we never saw."""
    kind, size, held = fact["kind"], get(fact), get(position["shares"])
    if fact["at"] != position["instant"]:
        position["instant"] = fact["at"]
        put(position["bought"], ZERO)
        put(position["shorted"], ZERO)
    bought, shorted, excess = get(position["bought"]), get(position["shorted"]), get(position["excess"])
    position["ever_short"] |= kind in (SHORT, COVER)
    # Among merged trades the order is lost, so only a position that was never short is known to stop at zero.
    stops = not (fact["at"] <= position["merged_until"] and position["ever_short"])
    if kind == BUY:
        put(position["bought"], add(bought, size))
    elif kind == SHORT:
        put(position["shorted"], add(shorted, size))
    elif kind == COVER and stops:
        size = smaller(size, larger(subtract(bought, held), shorted))
        put(position["shorted"], larger(subtract(shorted, size), ZERO))
    elif kind == SELL and stops:
        size = smaller(size, larger(add(held, shorted), ZERO))
    # A purchase that arrives after later trades were merged is what their sales seemed to lack.
    if kind in (BUY, COVER):
        return subtract(size, smaller(size, larger(excess, ZERO)))
    return negate(subtract(size, smaller(size, larger(negate(excess), ZERO))))


@leaf
def split(position: Any, numerator: int, denominator: int) -> None:
    if numerator != denominator:
        shares = scale(get(position["shares"]), numerator, denominator)
        put(position["shares"], shares)
        put(position["excess"], scale(get(position["excess"]), numerator, denominator))
        position["rounded"] = shares[1] % LIMB != 0
        position["price"] *= denominator / numerator


@leaf
def move(old: Any, new: Any) -> None:
    """After a rename, all that was known under the old symbol is under the new."""
    unsized = new["unsized"] or old["unsized"]
    put(new["shares"], ZERO if unsized else add(get(new["shares"]), get(old["shares"])))
    new["unsized"], new["events"] = unsized, new["events"] + old["events"]
    if old["price"] and (old["last"] > new["last"] or not new["price"]):
        new["price"] = old["price"]
    new["last"] = max(new["last"], old["last"])
    if old["underlying"] and not new["underlying"]:
        new["underlying"], new["expired_at"] = old["underlying"], old["expired_at"]
    new["rounded"] |= old["rounded"]
    new["ever_short"] |= old["ever_short"]
    new["traded"] |= old["traded"]
    new["watched"] |= old["watched"]
    begin(old, old["key"])
