"""The settings that a worker needs, and the servers that its parts share."""

from dataclasses import dataclass, field
from pathlib import Path

from models.alerts.settings import AlertSettings
from models.events.settings import EventSettings
from models.ranking.settings import FeedSettings
from streams.kafka.cluster import Cluster
from streams.pace import Pace
from streams.settings import WorkerSettings
from streams.state.connection import Connection
from streams.state.profiles import Profiles
from streams.state.stories import Stories
from streams.transport.outages import Service, kafka_is_down, redis_is_down
from streams.transport.outbox import Outbox


@dataclass(frozen=True)
class Setup:
    cluster: Cluster
    redis_url: str = field(repr=False)
    http: str
    token: str | None = field(repr=False)
    models: Path
    market_time_zone: str
    events: EventSettings
    feed: FeedSettings
    alerts: AlertSettings
    worker: WorkerSettings


class Servers:
    def __init__(self, setup: Setup) -> None:
        self.cluster = setup.cluster
        self.kafka = Service("kafka", kafka_is_down)
        self.redis = Service("redis", redis_is_down)
        self.connection = Connection(setup.redis_url, setup.cluster.prefix, setup.worker)
        self.profiles = Profiles(self.connection)
        self.stories = Stories(self.connection)
        self.pace = Pace()
        self._outboxes: list[Outbox] = []

    def outbox(self) -> Outbox:
        self._outboxes.append(Outbox(self.cluster, self.kafka))
        return self._outboxes[-1]

    async def close(self) -> None:
        for outbox in self._outboxes:
            await outbox.close()
        await self.connection.close()
