"""Three cold starts, judged by industry at the top 3, as in Ren, Long and Xu (2019).

News is split 7:3 by time and users 7:3 at random. Training may know the trades from before the split
and, in a second experiment, the clicks: but of a new user's only the first half, so that some are left
to judge by.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from batch.evaluation.scores import Estimate, Numbers, estimate
from models.arrays import Floats
from models.errors import InputError
from models.events.keys import key_of
from models.events.types import Click, Log
from models.graph.core import CoreGraph

TOP = 3
OLD_SHARE = 0.7
JUDGED_USERS = 5000  # At most, in each cold start.
BLOCK = 256  # Users scored at once.

# From user ids and the places of articles in the log to scores of shape (users, articles).
Scorer = Callable[[Sequence[str], Numbers], Floats]


class PaperResult(Struct, frozen=True):
    trained_on: str
    method: str
    cold_start: str
    users: int
    rpi: Estimate  # The share of recommendations that have an industry in common with something read.
    precision: float  # Of the industries recommended, the share that the user read about.
    recall: float  # Of the industries that the user read about, the share recommended.
    seconds: float  # To get vectors for the new users and articles.


@dataclass(frozen=True)
class Split:
    graph: CoreGraph
    known: Log  # Every article, and the trades and clicks that training may see.
    old_articles: int  # So many come first in the log.
    old_users: frozenset[str]
    given: dict[str, set[int]]  # The articles of each user's known clicks, by place in the log.
    hidden: dict[str, set[int]]  # Those of their other clicks, by which a method is judged.
    industries: list[frozenset[int]]  # Of each article.

    @classmethod
    def of(cls, graph: CoreGraph, log: Log, *, with_clicks: bool) -> "Split":
        if len(log.articles) < 10:
            raise InputError("the paper's protocol needs at least 10 articles")
        old_articles = int(len(log.articles) * OLD_SHARE)
        past = log.before(log.articles[old_articles].published_at)
        users = sorted({event.user_id for event in log.all_activity()})
        chosen = np.random.default_rng(0).permutation(len(users))[: int(len(users) * OLD_SHARE)]
        old_users = frozenset(users[number] for number in chosen)
        places = {article.id: place for place, article in enumerate(log.articles)}
        early = [
            click
            for click in past.clicks
            if with_clicks and places.get(click.article_id, np.inf) < old_articles
        ]
        clicks = _first_halves(early, but=old_users)
        given = _reads(clicks, places)
        hidden = {user: read - given.get(user, set()) for user, read in _reads(log.clicks, places).items()}
        known = replace(past, articles=log.articles, clicks=clicks)
        return cls(graph, known, old_articles, old_users, given, hidden, _industries(graph, log))

    @property
    def trained_on(self) -> str:
        return " and ".join(name for name in ("trades", "clicks") if getattr(self.known, name))

    def old(self) -> Log:
        articles = self.known.articles[: self.old_articles]
        return self.known.where(lambda event: event.user_id in self.old_users, articles)

    def traded(self) -> dict[str, Counter[str]]:
        """How often each user traded each stock of the graph."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for trade in self.known.trades:
            if (stock := f"stock:{trade.symbol}") in self.graph.index:
                counts[trade.user_id][stock] += 1
        return dict(counts)

    def interests(self) -> dict[str, Counter[str]]:
        """How often each user traded each entity, or read of it."""
        counts = defaultdict(Counter, self.traded())
        for user, places in self.given.items():
            counts[user].update(
                entity for place in sorted(places) for entity in self.known.articles[place].entities
            )
        return dict(counts)

    def judge(self, method: str, score: Scorer, seconds: float = 0.0) -> Iterator[PaperResult]:
        """Users count if training knew something of them, and they read of some industry in the pool."""
        known = {user for user, entities in self.interests().items() if entities}
        old, new = range(self.old_articles), range(self.old_articles, len(self.industries))
        for name, old_users, pool in (
            ("new users", False, old),
            ("new articles", True, new),
            ("both", False, new),
        ):
            truths = {
                user: frozenset[int]().union(*(self.industries[place] for place in places if place in pool))
                for user, places in self.hidden.items()
                if user in known and (user in self.old_users) == old_users
            }
            if users := sorted(filter(truths.get, truths), key=key_of)[:JUDGED_USERS]:
                tops = self._tops(score, users, pool)
                rows = [self._figures(top, truths[user]) for user, top in zip(users, tops, strict=True)]
                rpi, precision, recall = np.array(rows).T
                figures = estimate(rpi, np.arange(len(users))), float(precision.mean()), float(recall.mean())
                yield PaperResult(self.trained_on, method, name, len(users), *figures, seconds)

    def _tops(self, score: Scorer, users: Sequence[str], pool: range) -> Iterator[Numbers]:
        """Each user's best articles in the pool, but for those that they are known to have read."""
        for start in range(0, len(users), BLOCK):
            block = users[start : start + BLOCK]
            for user, scores in zip(block, score(block, np.array(pool)), strict=True):
                scores[[place - pool.start for place in self.given.get(user, ()) if place in pool]] = -np.inf
                yield pool.start + np.argpartition(-scores, TOP - 1)[:TOP]

    def _figures(self, top: Numbers, truth: frozenset[int]) -> tuple[float, float, float]:
        shown = [self.industries[place] for place in top]
        covered = frozenset[int]().union(*shown)
        right = len(covered & truth)
        return (
            sum(bool(each & truth) for each in shown) / TOP,
            right / max(len(covered), 1),
            right / len(truth),
        )


def _first_halves(clicks: Sequence[Click], but: frozenset[str]) -> list[Click]:
    """The first half of each user's clicks, rounded up, and all of those of the users in `but`."""
    totals, taken, kept = Counter(click.user_id for click in clicks), Counter[str](), []
    for click in clicks:
        if click.user_id in but or taken[click.user_id] < totals[click.user_id] / 2:
            taken[click.user_id] += 1
            kept.append(click)
    return kept


def _reads(clicks: Sequence[Click], places: dict[str, int]) -> dict[str, set[int]]:
    reads = defaultdict(set)
    for click in clicks:
        if click.article_id in places:
            reads[click.user_id].add(places[click.article_id])
    return dict(reads)


def _industries(graph: CoreGraph, log: Log) -> list[frozenset[int]]:
    """The industries that each article names, and the narrowest of each of its stocks."""
    of_entity = defaultdict(
        set, {entity: {n} for n, entity in enumerate(graph.ids) if entity.startswith("industry:")}
    )
    for source, relation, target in zip(graph.sources, graph.relations, graph.targets, strict=True):
        if relation == "in_industry":
            of_entity[graph.ids[source]].add(int(target))
    return [frozenset[int]().union(*(of_entity[entity] for entity in each.entities)) for each in log.articles]
