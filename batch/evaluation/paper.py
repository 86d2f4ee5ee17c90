"""The paper's experiment: INNR's three strategies against NNR, by cosine alone.

INNR trains on the old users and articles, and builds the rest from their entities. NNR trains again
with all of them in the graph.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from batch.evaluation.cold_starts import PaperResult, Scorer, Split
from batch.recipe import Recipe
from models.arrays import Floats, Indices
from models.embedding.innr import innr_vectors
from models.embedding.space import Space
from models.embedding.whole_graph import train_space
from models.events.types import Log
from models.graph.core import CoreGraph


def paper_protocol(graph: CoreGraph, log: Log, recipe: Recipe) -> list[PaperResult]:
    splits = {(split := Split.of(graph, log, with_clicks=both)).trained_on: split for both in (False, True)}
    return [result for name, split in splits.items() if name for result in _experiment(split, recipe)]


def _experiment(split: Split, recipe: Recipe) -> Iterator[PaperResult]:
    train = partial(
        train_space, split.graph, settings=recipe.embedding, window=np.inf, threads=recipe.threads
    )
    frozen = train(split.old())
    _by_cosine(split, frozen, 1, 0.0)  # Loads the compiled kernels, which is no part of an update's time.
    for strategy in (1, 2, 3):
        start = time.perf_counter()
        score = _by_cosine(split, frozen, strategy, recipe.feed.trim)
        yield from split.judge(f"INNR strategy {strategy}", score, time.perf_counter() - start)
    start = time.perf_counter()
    score = _by_cosine(split, train(split.known), 3, recipe.feed.trim)
    yield from split.judge("NNR", score, time.perf_counter() - start)
    yield from split.judge("most popular", _most_popular(split))
    random = np.random.default_rng(0)
    yield from split.judge("random", lambda users, pool: random.random((len(users), len(pool)), np.float32))


def by_stocks(split: Split, rate: Callable[[Sequence[str]], Floats]) -> Scorer:
    """An article scores the mean rating of its stocks. `rate` gives shape (users, entities)."""
    stocks = [
        {entity: 1.0 for entity in article.entities if entity.startswith("stock:")}
        for article in split.known.articles
    ]
    starts, entities, weights = _packed(split.graph, stocks)
    weights /= np.repeat(np.diff(starts), np.diff(starts))
    mentions = csr_array((weights, entities, starts), shape=(len(stocks), len(split.graph.ids)))
    return lambda users, pool: (mentions[pool] @ rate(users).T).T


def _most_popular(split: Split) -> Scorer:
    """New articles have no readers yet, so what counts is how many traded or read about their stocks."""
    followed = [split.graph.index[entity] for entities in split.interests().values() for entity in entities]
    followers = np.bincount(followed, minlength=len(split.graph.ids)).astype(np.float32)
    return by_stocks(split, lambda users: np.tile(followers, (len(users), 1)))


def _by_cosine(split: Split, space: Space, strategy: int, trim: float) -> Scorer:
    """A node that training saw has its learned vector, and any other an INNR vector."""

    def vectors(items: Iterable[Mapping[str, float]], rows: Indices, learned: Floats) -> Floats:
        built = innr_vectors(space.entities, *_packed(split.graph, items), strategy, trim)
        built[rows >= 0] = learned[rows[rows >= 0]]
        return built

    interests, places = split.interests(), {user: place for place, user in enumerate(split.hidden)}
    news = split.known.articles
    articles = vectors((each.entities for each in news), space.find_articles(news), space.articles)
    readers = vectors(
        (interests.get(user, {}) for user in places), space.find_users(list(places)), space.users
    )
    return lambda users, pool: readers[[places[user] for user in users]] @ articles[pool].T


def _packed(graph: CoreGraph, items: Iterable[Mapping[str, float]]) -> tuple[Indices, Indices, Floats]:
    """Where each item's entities start, their numbers, and their weights."""
    rows = list(items)
    return (
        np.cumsum([0, *map(len, rows)], dtype=np.int32),
        np.array([graph.index[entity] for row in rows for entity in row], np.int32),
        np.array([weight for row in rows for weight in row.values()], np.float32),
    )
