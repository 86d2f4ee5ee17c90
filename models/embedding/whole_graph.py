"""NNR: node2vec over the core graph together with the articles and users of a log."""

import os
from collections import Counter

import numpy as np

from models.arrays import Floats
from models.embedding.node2vec import node2vec
from models.embedding.settings import EmbeddingSettings
from models.embedding.space import Space, node_key, salted
from models.embedding.walk_edges import walk_edges
from models.events.types import Log
from models.graph.core import CoreGraph

REGIONS = 64


def train_space(
    graph: CoreGraph,
    log: Log,
    settings: EmbeddingSettings,
    *,
    window: float,
    threads: int | None = None,
    seed: int = 0,
) -> Space:
    """Keeps the vectors of the entities, the users, and the articles of the last `window` seconds."""
    articles = {article.id: node for node, article in enumerate(log.articles, len(graph.ids))}
    interests = _interests(graph, articles, log)
    user_ids = list(dict.fromkeys(user_id for user_id, _ in interests))
    first_user = len(graph.ids) + len(log.articles)
    users = {user_id: node for node, user_id in enumerate(user_ids, first_user)}

    edges = [(users[user_id], node, count) for (user_id, node), count in interests.items()]
    edges += [
        (articles[article.id], graph.index[entity], 1)
        for article in log.articles
        for entity in article.entities
        if entity in graph.index
    ]
    sources, targets, weights = np.array(edges, np.int32).reshape(-1, 3).T
    walked = walk_edges(graph, sources, targets, weights.astype(np.float32), first_user)
    vectors = node2vec(
        first_user + len(users),
        walked.sources,
        walked.targets,
        walked.weights,
        settings,
        back_weights=walked.back_weights,
        threads=threads,
        seed=seed,
    )

    entities = vectors[: len(graph.ids)].copy()
    recent = sorted(
        (node_key(article), articles[article.id])
        for article in log.articles
        if article.published_at > log.articles[-1].published_at - window
        and vectors[articles[article.id]].any()
    )
    article_keys, article_nodes = np.array(recent, np.int64).reshape(-1, 2).T
    salt = os.urandom(16)
    user_keys = salted(user_ids, salt)
    by_key = np.argsort(user_keys)
    activity = np.bincount(sources, weights, minlength=len(vectors))[first_user:]
    return Space(
        entities=entities,
        regions=_regions(entities, seed),
        article_keys=article_keys.copy(),
        articles=unit(vectors[article_nodes]),
        user_keys=user_keys[by_key],
        users=unit(vectors[first_user + by_key]),
        user_activity=activity[by_key].astype(np.float32),
        salt=np.frombuffer(salt, np.uint8),
        until=np.array([max((event.at for event in log.trades[-1:] + log.clicks[-1:]), default=0.0)]),
    )


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return scaled


def _interests(graph: CoreGraph, articles: dict[str, int], log: Log) -> Counter[tuple[str, int]]:
    """The weight of each user's edge to a node: one for each trade, and one for having read an article."""
    trades = ((trade.user_id, graph.index.get(f"stock:{trade.symbol}")) for trade in log.trades)
    reads = dict.fromkeys((click.user_id, articles.get(click.article_id)) for click in log.clicks)
    return Counter((user, node) for pairs in (trades, reads) for user, node in pairs if node is not None)


def _regions(entities: Floats, seed: int) -> Floats:
    """Spherical k-means."""
    points = unit(entities)
    centres = points[np.random.default_rng(seed).permutation(len(points))[:REGIONS]]
    for _ in range(8):
        nearest = (points @ centres.T).argmax(axis=1)
        centres = unit((nearest == np.arange(len(centres))[:, None]).astype(np.float32) @ points)
    return centres
