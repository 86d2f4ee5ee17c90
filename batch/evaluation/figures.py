"""From replayed feeds to the figures of a report, for all, warm and cold users."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from batch.evaluation.replaying import Replayed
from batch.evaluation.scores import Estimate, K, Outcomes, Values, estimate
from models.events.types import Article
from models.ranking.index.terms import words_of

PERIODS = 12


class Figures(Struct, frozen=True):
    clicks: int
    users: int
    estimates: dict[str, Estimate]  # hit@10, ndcg@10, mrr, coverage and diversity.


class RankerResult(Struct, frozen=True):
    groups: dict[str, Figures]
    hits_by_rank: list[float]  # hit@1 to hit@K.
    over_time: list[tuple[float, float]]  # The start and the nDCG of periods with equal numbers of clicks.


def result_of(replayed: Replayed, articles: Sequence[Article], window: float) -> RankerResult:
    outcomes, times = replayed.outcomes, np.array([click.at for click in replayed.clicks])
    diversity = _diversities(replayed.feeds, articles)
    groups = {}
    for group, rows in _groups(outcomes).items():
        values = {"hit@10": outcomes.hits, "ndcg@10": outcomes.gains, "mrr": outcomes.reciprocal_ranks}
        estimates = {name: estimate(each[rows], outcomes.users[rows]) for name, each in values.items()}
        feeds = [replayed.feeds[row] for row in np.flatnonzero(rows)]
        estimates["coverage"] = _coverage(feeds, times[rows], articles, window)
        estimates["diversity"] = estimate(diversity[rows], outcomes.users[rows])
        groups[group] = Figures(int(rows.sum()), len(np.unique(outcomes.users[rows])), estimates)
    periods = np.array_split(np.arange(len(times)), min(PERIODS, len(times)))
    return RankerResult(
        groups,
        [float(np.mean((outcomes.ranks > 0) & (outcomes.ranks <= rank))) for rank in range(1, K + 1)],
        [(float(times[rows[0]]), float(outcomes.gains[rows].mean())) for rows in periods],
    )


def paired_gains(first: Outcomes, second: Outcomes) -> dict[str, Estimate]:
    """How far the first ranker's nDCG is above the second's, on the same clicks."""
    change = first.gains - second.gains
    return {group: estimate(change[rows], first.users[rows]) for group, rows in _groups(first).items()}


def _groups(outcomes: Outcomes) -> dict[str, NDArray[np.bool_]]:
    return {"all": np.ones_like(outcomes.warm), "warm": outcomes.warm, "cold": ~outcomes.warm}


def _coverage(
    feeds: Sequence[list[str]], times: Values, articles: Sequence[Article], window: float
) -> Estimate:
    """Of the articles that were live at some click, the share shown. It is articles that are resampled."""
    shown = {article_id for feed in feeds for article_id in feed}
    published = np.array([article.published_at for article in articles])
    live = np.flatnonzero(np.searchsorted(times, published) < np.searchsorted(times, published + window))
    return estimate(np.array([articles[place].id in shown for place in live.tolist()], np.float64), live)


def _diversities(feeds: Sequence[list[str]], articles: Sequence[Article]) -> Values:
    """The mean Jaccard distance within each feed, over entities and title words: no model has a say."""
    by_id = {article.id: article for article in articles}

    @cache
    def tags(article_id: str) -> frozenset[str]:
        return words_of(by_id[article_id].title).union(by_id[article_id].entities)

    def diversity(feed: list[str]) -> float:
        shares = [
            (both := len(a & b)) / max(len(a) + len(b) - both, 1) for a, b in combinations(map(tags, feed), 2)
        ]
        return 1 - sum(shares) / len(shares) if shares else 0.0

    return np.array(list(map(diversity, feeds)))
