"""How closely stocks' prices move together, once their market's own move is taken out."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.events.symbols import parse_symbol
from models.graph.core import CoreGraph
from models.graph.prices import Prices, less_daily_median

DAYS = 250  # The latest trading days that count.
FEWEST_DAYS = 20  # With fewer returns, a stock is left out.
FEWEST_FOR_MARKET = 10  # The median of fewer stocks is no market.


class CoMovement(NamedTuple):
    stocks: Indices  # (stocks,): the entities that have enough prices, ascending.
    series: Floats  # (stocks, days). The product of two rows is their rank correlation.

    @property
    def standard_error(self) -> float:
        """Of the correlation of two stocks that have nothing in common."""
        return float(max(self.series.shape[1], 1) ** -0.5)


def co_movement(graph: CoreGraph, prices: Prices | None) -> CoMovement:
    """Ranks are used, since one takeover would otherwise decide a stock's every correlation."""
    if prices is None:
        return CoMovement(np.zeros(0, np.int32), np.zeros((0, 0), np.float32))
    columns = prices.columns_of(graph.ids)
    returns = prices.returns[1:][-DAYS:]
    has_enough = (np.nan_to_num(returns) != 0).sum(axis=0) >= FEWEST_DAYS
    stocks = np.flatnonzero((columns >= 0) & has_enough[columns]).astype(np.int32)
    excess = returns.T[columns[stocks]]
    markets: dict[str | None, list[int]] = defaultdict(list)
    for row, stock in enumerate(stocks.tolist()):
        markets[parse_symbol(graph.ids[stock].removeprefix("stock:")).market].append(row)
    for rows in markets.values():
        if len(rows) >= FEWEST_FOR_MARKET:
            excess[rows] = less_daily_median(excess[rows].T).T
    known = ~np.isnan(excess)
    ranks = excess.argsort(axis=1, kind="stable").argsort(axis=1)  # NaN comes last.
    series = np.where(known, ranks - (known.sum(axis=1, keepdims=True) - 1) / 2, 0).astype(np.float32)
    return CoMovement(stocks, series / np.linalg.norm(series, axis=1, keepdims=True))
