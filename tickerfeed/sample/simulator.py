"""Seeded news, trades and clicks at any scale, from users whose interests are planted."""

from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.random import Generator

from models.arrays import Keys, Times
from models.events.files import Events
from models.events.types import Click, News, Side, Trade
from models.graph.master import Master
from tickerfeed.sample.stories import SOURCE, write_story

_PORTFOLIO = 4  # Stocks that a user trades: all but the last are of their favourite industry.
_SIDES: tuple[Side, ...] = ("buy", "watch", "sell")
_SIDE_SHARES = (0.7, 0.2, 0.1)
_ON_PORTFOLIO, _ON_INDUSTRY = 0.35, 0.45  # Shares of clicks. The rest go to whatever is new.
_WITH_TICKERS = 0.5  # The share of stories that their provider has tagged.
_SKEW = 2  # Draws favour the front of a list, as attention favours a few stocks and users.


def simulate(
    master: Master,
    *,
    users: int,
    articles: int,
    trades: int,
    clicks: int,
    start: float,
    hours: float,
    seed: int = 0,
) -> Events:
    """Events spread over `hours` from `start`, by users named sim-0, sim-1 and so on.

    A user's interests depend only on the master, `users` and `seed`, so they hold from one day to the next.
    Ids include `start`, so two days do not collide. No click comes before its story.
    """
    if clicks and not articles:
        raise ValueError("clicks need articles")
    market = _Market.of(master)
    portfolios = market.portfolios(users, seed)
    day = _Day(market, np.random.default_rng([seed, int(start)]), start, start + hours * 3600)
    subjects = market.any_stocks(articles, day.random)
    news = day.news(master, subjects)
    return Events(
        news, day.trades(master, portfolios, trades), day.clicks(news, subjects, portfolios, clicks)
    )


def favourite_industries(master: Master, users: int, seed: int = 0) -> list[str]:
    """What `simulate` plants: the narrow industry that each user mostly trades and reads about."""
    stocks = _Market.of(master).portfolios(users, seed)[:, 0]
    return ["".join(master.securities[stock].industry[-1:]) for stock in stocks]


@dataclass(frozen=True)
class _Market:
    industry: Keys  # (stocks,)
    by_industry: Keys  # (stocks,) in order of industry
    starts: Keys  # (industries,) into by_industry
    sizes: Keys  # (industries,)

    @classmethod
    def of(cls, master: Master) -> "_Market":
        names = ["".join(security.industry[-1:]) for security in master.securities]
        _, industry, sizes = np.unique(names, return_inverse=True, return_counts=True)
        return cls(industry, np.argsort(industry, kind="stable"), np.cumsum(sizes) - sizes, sizes)

    def any_stocks(self, count: int, random: Generator) -> Keys:
        return self.peers(random.integers(len(self.industry), size=count), random)

    def peers(self, stocks: Keys, random: Generator) -> Keys:
        """A stock from the industry of each."""
        industry = self.industry[stocks]
        places: Keys = self.starts[industry] + _skewed(self.sizes[industry], random)
        return self.by_industry[places]

    def portfolios(self, users: int, seed: int) -> Keys:
        """(users, _PORTFOLIO) stocks."""
        random = np.random.default_rng(seed)
        first = self.any_stocks(users, random)
        peers = [self.peers(first, random) for _ in range(_PORTFOLIO - 2)]
        return np.stack([first, *peers, self.any_stocks(users, random)], axis=1)


@dataclass(frozen=True)
class _Day:
    market: _Market
    random: Generator
    start: float
    end: float

    def news(self, master: Master, subjects: Keys) -> list[News]:
        writer = Random(int(self.random.integers(1 << 62)))
        peers = self.market.peers(subjects, self.random)
        times = self._times(len(subjects), self.start).tolist()
        news = []
        for number, (subject, peer, at) in enumerate(zip(subjects, peers, times, strict=True)):
            security = master.securities[subject]
            title, body = write_story(security, master.securities[peer], writer)
            tickers = (security.symbol,) if writer.random() < _WITH_TICKERS else ()
            news.append(News(self._id("n", number), at, title, body, tickers, source=SOURCE, updated_at=at))
        return news

    def trades(self, master: Master, portfolios: Keys, count: int) -> list[Trade]:
        # Everyone trades once before the keen trade again, so that every user exists.
        once = self.random.permutation(len(portfolios))[:count]
        again = _skewed(np.full(count - len(once), len(portfolios)), self.random)
        users = self.random.permutation(np.concatenate([once, again]))
        stocks = self._own_stocks(portfolios, users)
        sides = self.random.choice(len(_SIDES), count, p=_SIDE_SHARES)
        quantities = self.random.geometric(0.3, count) * 100.0
        columns = (users, stocks, sides, self._times(count, self.start), quantities)
        return [
            Trade(
                f"sim-{user}",
                master.securities[stock].symbol,
                _SIDES[side],
                at,
                self._id("t", number),
                None if _SIDES[side] == "watch" else quantity,
            )
            for number, (user, stock, side, at, quantity) in enumerate(
                zip(*(column.tolist() for column in columns), strict=True)
            )
        ]

    def clicks(self, news: list[News], subjects: Keys, portfolios: Keys, count: int) -> list[Click]:
        if not count:
            return []
        users = _skewed(np.full(count, len(portfolios)), self.random)
        times = self._times(count, news[0].published_at)
        newest = np.searchsorted([story.published_at for story in news], times, side="right") - 1
        industry = self.market.industry
        of_stock = self._recent(subjects, self._own_stocks(portfolios, users), newest, 0.7)
        of_industry = self._recent(industry[subjects], industry[portfolios[users, 0]], newest, 0.4)
        of_any = self._recent(np.zeros_like(subjects), np.zeros_like(users), newest, 0.1)
        motive = self.random.random(count)
        # A user who finds no story of the kind they came for takes the next best.
        wanted = [
            (motive < _ON_PORTFOLIO) & (of_stock >= 0),
            (motive < _ON_PORTFOLIO + _ON_INDUSTRY) & (of_industry >= 0),
        ]
        read = np.select(wanted, [of_stock, of_industry], of_any)
        rows = zip(users.tolist(), read.tolist(), times.tolist(), strict=True)
        return [
            Click(f"sim-{user}", news[story].id, at, self._id("c", number))
            for number, (user, story, at) in enumerate(rows)
        ]

    def _recent(self, topics: Keys, wanted: Keys, newest: Keys, haste: float) -> Keys:
        """For each click, a story of the wanted topic up to `newest`, or -1. `haste` is the latest's chance.

        `topics` is (stories,), in time order; `wanted` and `newest` are (clicks,).
        """
        count = len(topics)
        keys = np.sort(topics * count + np.arange(count))
        first = np.searchsorted(keys, wanted * count)
        last = np.searchsorted(keys, wanted * count + newest, side="right") - 1
        chosen = np.maximum(first, last + 1 - self.random.geometric(haste, len(wanted)))
        return np.where(last >= first, keys[np.minimum(chosen, count - 1)] % count, -1)

    def _own_stocks(self, portfolios: Keys, users: Keys) -> Keys:
        return portfolios[users, self.random.integers(_PORTFOLIO, size=len(users))]

    def _times(self, count: int, start: float) -> Times:
        """In order, and in whole milliseconds so that they survive a trip through JSON."""
        return np.sort(np.ceil(self.random.uniform(start, self.end, count) * 1000) / 1000)

    def _id(self, kind: str, number: int) -> str:
        return f"sim-{int(self.start):x}-{kind}{number}"


def _skewed(sizes: Keys, random: Generator) -> Keys:
    return (random.random(len(sizes)) ** _SKEW * sizes).astype(np.int64)
