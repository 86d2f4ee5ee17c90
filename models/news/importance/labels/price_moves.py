"""A story mattered if its stock then moved far more than it usually does."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from statistics import median_low
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from models.events.types import Article
from models.graph.prices import Prices

DEVIATIONS = 3
DEVIATION_PER_MEDIAN = 1.4826  # Of a normal distribution's absolute values.
SMALLEST_DEVIATION = 0.002
FEWEST_DAYS = 15  # To know a stock's usual move.
FEWEST_FOR_MARKET = 10  # The median of fewer symbols is too much each one's own return.
LONGEST_CLOSURE = 10 * 86400.0
CLOSES = [half_hours * 1800.0 for half_hours in range(8, 46)]  # From midnight UTC: Auckland to Los Angeles.
DAYLIGHT_SAVING = ("UTC", "America/New_York", "Europe/London", "Australia/Sydney")


class PriceMoves:
    """A story belongs to the first session that closes after it."""

    def __init__(self, prices: Prices, articles: Sequence[Article]) -> None:
        """Prices have only dates. The close is the time that best lines `articles` up with big moves."""
        self._columns = {f"stock:{symbol}": column for symbol, column in prices.index.items()}
        moves = np.abs(
            prices.excess_returns() if len(prices.symbols) >= FEWEST_FOR_MARKET else prices.returns
        )
        enough = np.isfinite(moves).sum(axis=0) >= FEWEST_DAYS
        deviations = np.full(len(prices.symbols), np.nan)
        deviations[enough] = DEVIATION_PER_MEDIAN * np.nanmedian(moves[:, enough], axis=0)
        self._known = np.isfinite(moves) & enough
        self._big = moves > DEVIATIONS * np.maximum(deviations, SMALLEST_DEVIATION)
        self.closes: list[float] = self._likeliest_closes(prices, articles).tolist()

    def session(self, moment: float) -> int:
        return bisect_right(self.closes, moment)

    def is_big(self, stock: str, moment: float) -> bool | None:
        """In the session that `moment` belongs to."""
        session, column = self.session(moment), self._columns.get(stock)
        if column is None or session == len(self.closes) or self.closes[session] - moment > LONGEST_CLOSURE:
            return None
        return bool(self._big[session, column]) if self._known[session, column] else None

    def label(self, article: Article) -> bool | None:
        moved = (self.is_big(stock, article.published_at) for stock in article.subjects)
        return max((big for big in moved if big is not None), default=None)

    def _likeliest_closes(self, prices: Prices, articles: Sequence[Article]) -> NDArray[np.float64]:
        pairs = [
            (a, self._columns[stock]) for a in articles for stock in a.subjects if stock in self._columns
        ]
        times = np.array([article.published_at for article, _ in pairs])
        # Half the say goes to the stories that look important, and half to all, in case the rules are wrong.
        important = np.square([article.importance for article, _ in pairs])
        weights = important / (np.linalg.norm(important) or 1) + 1 / np.sqrt(len(pairs) or 1)
        columns = np.array([column for _, column in pairs], int)
        big = np.vstack((self._big, np.zeros(self._big.shape[1], bool)))  # A row for after the last close.
        schedules = [midnights + close for midnights in _midnights(prices) for close in CLOSES]
        fits = np.array(
            [weights @ big[np.searchsorted(closes, times, "right"), columns] for closes in schedules]
        )
        return schedules[median_low(np.flatnonzero(fits == fits.max()).tolist())]


def _midnights(prices: Prices) -> Iterator[NDArray[np.float64]]:
    """Each day's start in UTC, brought forward in summer by each rule for daylight saving."""
    utc = prices.days.astype("datetime64[s]").astype(float)
    for zone in map(ZoneInfo, DAYLIGHT_SAVING):
        savings = (datetime.fromtimestamp(midnight + 43200, zone).dst() or timedelta() for midnight in utc)
        yield utc - [saving.total_seconds() for saving in savings]
