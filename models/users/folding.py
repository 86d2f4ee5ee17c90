"""A user's old trades and snapshots as a few events that leave the same positions, for a log to train on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf, isfinite, nextafter
from typing import Any

from models.events.keys import key_of
from models.events.quantities import DECIMALS
from models.events.types import AccountSnapshot, Side, Trade
from models.users.corporate_actions import CorporateActions
from models.users.history import histories_of
from models.users.profile import fact_of
from models.users.shares import ONE

CLOSED_KEPT = 10  # Of the positions that were closed, the latest so many still show an interest.


class PositionFolder:
    def __init__(self, actions: CorporateActions) -> None:
        self._actions = actions
        self._action_times: defaultdict[str, list[float]] = defaultdict(list)
        for rule in actions:
            for symbol in (rule.subject, rule.to):
                self._action_times[symbol].append(rule.at)

    def fold(
        self, trades: Sequence[Trade], snapshots: Sequence[AccountSnapshot], until: float
    ) -> tuple[list[Trade], list[AccountSnapshot]]:
        """One user's events up to `until`, in time order. Later events add to the result as they would have.

        The latest snapshot stays, emptied, because after one a sale may go short.
        """
        events: list[Trade | AccountSnapshot] = [*trades, *snapshots]
        if not events:
            return [], []
        user_id = events[0].user_id
        symbols = {key_of(symbol): symbol for symbol in {one for event in events for one in event.symbols}}
        positions = histories_of([b"".join(map(fact_of, events))], self._actions, until).positions
        earliest = nextafter(snapshots[-1].at, inf) if snapshots else -inf
        folded: list[Trade] = []
        closed = 0
        for position in positions[(-positions["last"]).argsort()]:
            key = int(position["key"])
            symbol = symbols.get(key) or self._actions.symbols[key]
            # The quantity includes the splits and renames so far, so they must not come after it.
            applied = (at for at in self._action_times.get(symbol, ()) if at <= until)
            at = max(float(position["last"]), earliest, *applied)
            closed += not (position["held"] or position["watched"])
            if position["held"] or position["watched"] or closed <= CLOSED_KEPT:
                folded += _trades_to(position, user_id, symbol, at)
        return folded, [AccountSnapshot(user_id, (), last.at, last.id) for last in snapshots[-1:]]


def _trades_to(position: Any, user_id: str, symbol: str, at: float) -> Iterator[Trade]:
    """They make the position from nothing."""
    if position["watched"]:
        yield Trade(user_id, symbol, "watch", at, "folded watch")
    if not position["held"]:
        if not position["watched"]:
            yield Trade(user_id, symbol, "sell", at, "folded")
        return
    side: Side = "buy" if position["direction"] > 0 else "short"
    quantity, value = abs(float(position["quantity"])), float(position["value"])
    if not isfinite(quantity):
        yield Trade(user_id, symbol, side, at, "folded")
        return
    whole, fraction = divmod(abs(int(position["whole"]) * ONE + int(position["fraction"])), ONE)
    exact = "" if quantity == whole and not fraction else f"{whole}.{fraction:0{DECIMALS}}"
    price = value / quantity if quantity and isfinite(value) else None
    yield Trade(user_id, symbol, side, at, "folded", quantity, price, exact)
