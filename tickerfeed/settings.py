"""Settings: tickerfeed.toml, overridden by the environment."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from batch.settings import BatchSettings
from models.alerts.settings import AlertSettings
from models.embedding.settings import EmbeddingSettings
from models.events.settings import EventSettings
from models.graph.settings import MasterSettings
from models.linking.settings import LinkingSettings
from models.neural.settings import NeuralSettings
from models.ranking.settings import FeedSettings
from streams.settings import KafkaSettings, TopicSettings, WorkerSettings


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TICKERFEED_", env_nested_delimiter="__")

    kafka: str = "127.0.0.1:9092"
    redis: str = "redis://127.0.0.1:6379"
    http: str = "127.0.0.1:6066"
    batch_http: str = "127.0.0.1:6067"
    home: Path = Path(".tickerfeed")
    prefix: str = ""
    token: SecretStr | None = None
    market_time_zone: str = "UTC"  # For the nightly schedule, the daily alert cap and quiet hours.

    events: EventSettings = EventSettings()
    master: MasterSettings = MasterSettings()
    linking: LinkingSettings = LinkingSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    feed: FeedSettings = FeedSettings()
    alerts: AlertSettings = AlertSettings()
    neural: NeuralSettings = NeuralSettings()
    batch: BatchSettings = BatchSettings()
    kafka_client: KafkaSettings = KafkaSettings()
    topics: TopicSettings = TopicSettings()
    worker: WorkerSettings = WorkerSettings()


def load_settings() -> Settings:
    return Settings()
