"""Which stocks the news names together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.events.types import Article

MOST_STOCKS = 20  # A story that names more is a table of movers, and says nothing of any pair.
PRIOR_STORIES = 3.0  # Added to each stock's total, so that one story on two obscure stocks proves little.
KEPT = 20  # Each stock's strongest pairs.


class CoMentions(NamedTuple):
    """Each array is (pairs,). A pair is given once, with the lower entity number first."""

    first: Indices
    second: Indices
    days: Indices  # On how many days some story named both.
    strengths: Floats  # From 0 to 1: the pair's share of both stocks' co-mentions, so a hub has no pull.


NO_CO_MENTIONS = CoMentions(
    np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
)


def co_mentions_in(articles: Sequence[Article], index: Mapping[str, int]) -> CoMentions:
    """`index` numbers the entities."""
    groups = set()  # So that a day's copies of one story count once.
    for article in articles:
        stocks = sorted(
            index[each] for each in article.entities if each.startswith("stock:") and each in index
        )
        if 1 < len(stocks) <= MOST_STOCKS:
            groups.add((article.published_at // 86400, tuple(stocks)))
    days: dict[tuple[int, int], set[float]] = defaultdict(set)
    weights: dict[tuple[int, int], float] = {}
    for day, group in sorted(groups):
        for pair in combinations(group, 2):
            days[pair].add(day)
            weights[pair] = weights.get(pair, 0.0) + (len(group) - 1) ** -0.5  # A long list says less.
    first, second = np.array(list(days), np.int32).reshape(-1, 2).T
    weight = np.array(list(weights.values()))
    totals = PRIOR_STORIES + np.bincount(first, weight, len(index)) + np.bincount(second, weight, len(index))
    strengths = (weight / np.sqrt(totals[first] * totals[second])).astype(np.float32)
    ranks = _ranks_within(np.concatenate((first, second)), np.tile(strengths, 2))
    kept = (ranks < KEPT).reshape(2, -1).any(axis=0)
    return CoMentions(
        first[kept], second[kept], np.array(list(map(len, days.values())), np.int32)[kept], strengths[kept]
    )


def _ranks_within(groups: Indices, values: Floats) -> Indices:
    """Each value's place in its group, from 0 for the greatest."""
    order = np.lexsort((-values, groups))
    ranks = np.empty(len(groups), np.int32)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
