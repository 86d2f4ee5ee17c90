"""What each user knew, read and passed over at the time of each click."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice
from operator import attrgetter
from random import Random
from typing import NamedTuple

from models.events.types import Article, Click, Log, Trade
from models.ranking.scoring.neural.inputs import HISTORY, STOCKS, RerankRequest

_LATEST = 100  # Clicks, from anyone, that make an article popular.


class LabelledRequest(NamedTuple):
    """Candidates put before a user at some moment."""

    request: RerankRequest
    at: float
    clicked: int  # The place of the candidate that was read, or -1.


def impressions_of(
    log: Log, window: float, negatives: int, popular: int, seed: int = 0
) -> Iterator[LabelledRequest]:
    """Each first read of a live article, followed by `negatives` live ones that the user had not read.

    Up to `popular` of those are drawn from what others just read, and the rest from the whole window. Against
    the window alone, a network learns by heart which articles were popular, and nothing about users.
    """
    random = Random(seed)
    articles = {article.id: article for article in log.articles}
    times = [article.published_at for article in log.articles]
    reads: defaultdict[str, dict[str, Article]] = defaultdict(dict)
    stocks: defaultdict[str, list[str]] = defaultdict(list)
    latest: deque[Article] = deque(maxlen=_LATEST)

    def draw(pool: Sequence[Article], places: range, count: int, read: Container[str]) -> list[Article]:
        drawn = (pool[place] for place in random.sample(places, min(len(places), 4 * count)))
        return [other for other in drawn if other.id not in read][:count]

    events: Iterable[Trade | Click] = merge(log.trades, log.clicks, key=attrgetter("at"))
    for event in events:
        user, read, opening = event.user_id, reads[event.user_id], event.at - window
        if isinstance(event, Trade):
            stock = f"stock:{event.symbol}"
            stocks[user] = [*(other for other in stocks[user] if other != stock), stock][-STOCKS:]
        elif (article := articles.get(event.article_id)) and article.id not in read:
            history = list(islice(reversed(read.values()), HISTORY))[::-1]
            read[article.id] = article
            if opening < article.published_at <= event.at:
                hot = [other for other in latest if other.published_at > opening]
                others = draw(hot, range(len(hot)), popular, read)
                live = range(bisect_right(times, opening), bisect_right(times, event.at))
                others += draw(log.articles, live, negatives - len(others), read)
                latest.append(article)
                if others:
                    yield LabelledRequest(
                        RerankRequest(user, history, stocks[user], [article, *others]), event.at, 0
                    )
