"""A log's trades and positions as training reads them."""

from collections.abc import Callable
from math import inf
from operator import attrgetter

from msgspec.structs import replace

from models.events.types import Log, Rule, Trade
from models.users.corporate_actions import CorporateActions


def trades_as_listed(log: Log, listed: Callable[[str], bool]) -> list[Trade]:
    """Under the symbols that a master has for them, with a purchase for each holding that no trade shows."""
    actions, renames = CorporateActions(log.corporate_actions), dict[str, list[Rule]]()
    for rule in actions.renames:
        renames.setdefault(rule.subject, []).append(rule)
    stand_ins = actions.stand_ins(listed, inf)

    def symbol_now(symbol: str, at: float) -> str:
        for rule in renames.get(symbol, ()):
            if rule.at > at:
                return symbol_now(rule.to, rule.at)
        return stand_ins.get(symbol, symbol)

    trades = [trade for trade in log.trades if trade.side != "unwatch"]
    if renames:
        trades = [replace(trade, symbol=symbol_now(trade.symbol, trade.at)) for trade in trades]
    known = {(trade.user_id, trade.symbol) for trade in trades} if log.positions else set()
    for snapshot in log.positions:
        for symbol in snapshot.symbols:
            if (pair := (snapshot.user_id, symbol_now(symbol, snapshot.at))) not in known:
                known.add(pair)
                trades.append(Trade(*pair, "buy", snapshot.at, snapshot.id))
    return sorted(trades, key=attrgetter("at"))
