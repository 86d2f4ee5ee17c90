"""What a worker knows of its users, from one rebalance to the next."""

import numpy as np

from models.alerts.audience import Audience
from models.alerts.settings import AlertSettings
from models.engine import Engine
from models.graph.core import CoreGraph
from streams.runtime.shards import shard_of, shards_in
from streams.state.published import PublishedFeeds


class Assignment:
    def __init__(self, partitions: set[int], count: int, feed_size: int, alerts: AlertSettings) -> None:
        """`partitions` are this worker's, of the `count` that `activity` has."""
        self.partitions = partitions
        self.shards = shards_in(partitions, count)
        self.published = PublishedFeeds(feed_size)
        self._count, self._alerts = count, alerts
        self._audience: tuple[CoreGraph, Audience] | None = None

    def partition_of(self, user_id: str) -> int:
        return shard_of(user_id.encode()) % self._count

    def audience(self, engine: Engine) -> Audience:
        """Vectors belong to one model, so after a swap it knows only holdings until users are read again."""
        graph, dim = engine.model.graph, engine.model.space.entities.shape[1]
        known, audience = self._audience or (graph, Audience(dim, self._alerts))
        if known is not graph:  # Each model that is loaded has its own.
            audience.carry_over(dim, np.array([graph.index.get(id_, -1) for id_ in known.ids], np.int32))
        self._audience = graph, audience
        return audience
