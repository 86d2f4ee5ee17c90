"""A story mattered if far more of the firm's customers than usual then traded its stock."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from models.events.types import Article, Trade

WINDOW = 24 * 3600.0  # From a story after one close, through the next session.
FEWEST_TRADERS = 5
TIMES_USUAL = 3


class TradeBursts:
    def __init__(self, trades: Sequence[Trade]) -> None:
        """`trades` are in time order. A customer counts once a day for a stock, so one bot makes no burst."""
        self._all: list[float] = []
        self._by_stock: defaultdict[str, list[float]] = defaultdict(list)
        counted: set[tuple[str, str]] = set()
        day = 0.0
        for trade in trades:
            if trade.at // WINDOW != day:
                day, counted = trade.at // WINDOW, set()
            if trade.side not in ("watch", "unwatch") and (trade.user_id, trade.symbol) not in counted:
                counted.add((trade.user_id, trade.symbol))
                self._all.append(trade.at)
                self._by_stock[f"stock:{trade.symbol}"].append(trade.at)

    def label(self, article: Article) -> bool | None:
        start = article.published_at
        if not self._all or not self._all[0] - WINDOW <= start <= self._all[-1]:
            return None
        traded = [times for stock in article.subjects if (times := self._by_stock.get(stock))]
        return max((self._is_burst(times, start) for times in traded), default=None)

    def _is_burst(self, times: list[float], start: float) -> bool:
        own, everyone = (
            bisect_left(each, start + WINDOW) - bisect_left(each, start) for each in (times, self._all)
        )
        # The stock's share of all other days' trading, so that a busy day for the whole market is no burst.
        share = (len(times) - own) / max(len(self._all) - everyone, 1)
        return own >= FEWEST_TRADERS and own > TIMES_USUAL * share * everyone
