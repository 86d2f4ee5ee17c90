"""The settings that a worker needs, and the servers that its parts share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from models.alerts.settings import AlertSettings
from models.events.settings import EventSettings
from models.events.types import News, Rule
from models.experiments.assignment import Experiments
from models.ranking.settings import FeedSettings
from models.storage.location import Location
from streams.kafka.cluster import Cluster
from streams.kafka.monitor import TopicMonitor
from streams.kafka.producer import BatchProducer
from streams.repair.estimates import EstimatedProfiles
from streams.repair.history import HistorySource
from streams.runtime.outages import Dependency, kafka_is_down, redis_is_down
from streams.runtime.throttle import BackgroundThrottle
from streams.schema_registry.service import SchemaService
from streams.schema_registry.settings import SchemaRegistrySettings
from streams.settings import WorkerSettings
from streams.state.alerts import AlertStore
from streams.state.articles import ArticleStore
from streams.state.checkpoints import Checkpoints
from streams.state.connection import RedisConnection
from streams.state.gaps import GapStore
from streams.state.profiles import ProfileStore
from streams.state.rules import RuleStore


class ArchiveReader(Protocol):
    """What a worker reads from the batch layer's archive, to refill a topic that was lost."""

    def rules(self) -> list[Rule]: ...

    def news(self, seconds: float) -> list[News]: ...


class BatchReports(Protocol):
    """What the console reads from the batch layer. Each blocks. An `object` goes to the page as JSON."""

    def trail(self, user_id: str, start: float, end: float) -> tuple[list[dict[str, Any]], list[str]]:
        """The entries that `tickerfeed audit` prints, and its warnings."""

    def reach(self, article_id: str, since: float) -> object: ...

    def experiments(self) -> object: ...


@dataclass(frozen=True)
class WorkerConfig:
    cluster: Cluster
    redis_url: str = field(repr=False)
    http: str
    token: str | None = field(repr=False)
    models: Location
    open_archive: Callable[[], ArchiveReader | None]  # None while there is no archive.
    history: HistorySource
    reports: BatchReports
    market_time_zone: str
    events: EventSettings
    feed: FeedSettings
    experiments: Experiments
    alerts: AlertSettings
    worker: WorkerSettings
    schema_registry: SchemaRegistrySettings
    audited: bool


class Clients:
    def __init__(self, config: WorkerConfig) -> None:
        self.cluster = config.cluster
        self.kafka = Dependency("kafka", kafka_is_down)
        self.connection = RedisConnection(config.redis_url, config.cluster.prefix, config.worker)
        self.redis = Dependency("redis", redis_is_down, self.connection.reconnect)
        self.schemas = SchemaService(config.schema_registry)
        self.checkpoints = Checkpoints()
        self.profiles = ProfileStore(self.connection, self.checkpoints)
        self.estimates = EstimatedProfiles(self.connection)
        self.stories = ArticleStore(self.connection)
        self.alerts = AlertStore(self.connection)
        self.rules = RuleStore(self.connection)
        self.gaps = GapStore(self.connection)
        self.topics = TopicMonitor(self.cluster, self.kafka)
        self.open_archive = config.open_archive
        self.throttle = BackgroundThrottle()
        self._producers: list[BatchProducer] = []

    def producer(self) -> BatchProducer:
        self._producers.append(BatchProducer(self.cluster, self.kafka, self.schemas.encoders))
        return self._producers[-1]

    async def close(self) -> None:
        for producer in self._producers:
            await producer.close()
        self.topics.close()
        await self.connection.close()
