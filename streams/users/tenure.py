"""What a worker knows of its users, from one rebalance to the next."""

from models.alerts.audience import Audience
from models.alerts.settings import AlertSettings
from models.engine import Engine
from streams.shards import shard_of, shards_in
from streams.users.published import Published


class Tenure:
    def __init__(self, partitions: set[int], count: int, feed_size: int, alerts: AlertSettings) -> None:
        """`partitions` are this worker's, of the `count` that `activity` has."""
        self.partitions = partitions
        self.shards = shards_in(partitions, count)
        self.published = Published(feed_size)
        self._count, self._alerts = count, alerts
        self._audience: tuple[str, Audience] | None = None

    def partition_of(self, user_id: str) -> int:
        return shard_of(user_id.encode()) % self._count

    def audience(self, engine: Engine) -> Audience:
        """Vectors belong to one model, so a swap starts with an empty audience."""
        if self._audience is None or self._audience[0] != engine.model.version:
            dim = engine.model.space.entities.shape[1]
            self._audience = engine.model.version, Audience(dim, self._alerts)
        return self._audience[1]
