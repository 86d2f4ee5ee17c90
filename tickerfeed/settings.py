"""Settings: tickerfeed.toml, overridden by the environment."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, SecretStr, ValidationInfo, field_validator

from batch.settings import AuditSettings, BatchSettings
from models.alerts.settings import AlertSettings
from models.embedding.settings import EmbeddingSettings
from models.events.settings import EventSettings, is_time_zone
from models.experiments.settings import ExperimentSettings, VariantSettings, check_experiments
from models.graph.settings import MasterSettings
from models.news.linking.settings import LinkingSettings
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.settings import FeedSettings
from models.registry.registry import Registry
from models.storage.location import Location, parse_location
from streams.kafka.cluster import Cluster
from streams.kafka.settings import KafkaSettings, TopicSettings
from streams.polling.settings import IngestSettings
from streams.schema_registry.settings import SchemaRegistrySettings
from streams.settings import WorkerSettings
from tickerfeed.settings_reader import read_settings

DEFAULT_HOME = Path(".tickerfeed")
HOST_AND_PORT = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+):(\d{1,5})")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    kafka: str = "127.0.0.1:9092"  # Bootstrap servers, separated by commas.
    redis: str = Field("redis://127.0.0.1:6379", repr=False)  # May hold a password.
    http: str = "127.0.0.1:6066"  # Where the worker listens.
    batch_http: str = "127.0.0.1:6067"  # Where the batch worker listens.
    home: Annotated[Location, PlainValidator(parse_location)] = DEFAULT_HOME  # Models and the archive.
    prefix: str = ""  # Before topics, groups and Redis keys.
    token: SecretStr | None = None  # The Bearer token for the user routes.
    market_time_zone: str = "UTC"  # For the nightly schedule, the daily alert cap and quiet hours.

    events: EventSettings = EventSettings()
    ingest: IngestSettings = IngestSettings()
    master: MasterSettings = MasterSettings()
    linking: LinkingSettings = LinkingSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    feed: FeedSettings = FeedSettings()
    experiments: dict[str, dict[str, VariantSettings]] = {}
    alerts: AlertSettings = AlertSettings()
    neural: NeuralSettings = NeuralSettings()
    batch: BatchSettings = BatchSettings()
    audit: AuditSettings = AuditSettings()
    kafka_client: KafkaSettings = KafkaSettings()
    schema_registry: SchemaRegistrySettings = SchemaRegistrySettings()
    topics: TopicSettings = TopicSettings()
    worker: WorkerSettings = WorkerSettings()

    @property
    def cluster(self) -> Cluster:
        return Cluster(self.kafka, self.prefix, self.kafka_client, self.topics)

    @property
    def local_home(self) -> Path:
        """For what cannot be on S3: the local stack's data, and how far `ingest` has read."""
        return self.home if isinstance(self.home, Path) else DEFAULT_HOME

    @property
    def registry(self) -> Registry:
        return Registry(self.home / "models")

    @property
    def audit_folder(self) -> Location:
        return self.home / "archive" / "audit"

    @property
    def redis_address(self) -> str:
        """Where Redis is, fit to be shown: without the credentials."""
        url = urlsplit(self.redis)
        return url.netloc.rpartition("@")[2] or url.path

    @field_validator("kafka")
    @classmethod
    def _servers(cls, servers: str) -> str:
        return ",".join(cls._address(server.strip()) for server in servers.split(","))

    @field_validator("http", "batch_http")
    @classmethod
    def _address(cls, address: str) -> str:
        match = HOST_AND_PORT.fullmatch(address)
        if not match or int(match[2]) > 65535:
            raise ValueError("must be host:port, with no scheme before it")
        return address

    @field_validator("redis")
    @classmethod
    def _redis_url(cls, url: str) -> str:
        # Checked here because a URL parser's own complaint would quote part of the password.
        credentials, host = r"([^/?#@\[\]]*@)?", r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:\d{1,5})?"
        hosts = f"{credentials}{host}(,{host})*"
        forms = (
            rf"rediss?://{credentials}{host}(/\d*)?",
            rf"rediss?\+cluster://{hosts}/?",
            rf"rediss?\+sentinel://{hosts}/[\w.-]+(/\d*)?",
            rf"unix://{credentials}/[^?#]+",
        )
        match = re.fullmatch(rf"(?P<place>{'|'.join(forms)})(?P<query>\?[^#@]*)?", url)
        ports = re.findall(r":(\d+)(?:[,/]|$)", match["place"].rpartition("@")[2]) if match else []
        if not match or any(int(port) > 65535 for port in ports):
            raise ValueError(
                "must be redis[s]://[user:password@]host[:port][/db], with the password %-encoded; "
                "or redis[s]+cluster://...hosts, or redis[s]+sentinel://...hosts/service"
            )
        if match["query"]:
            from redis import RedisError

            from streams.state.client import client_for

            try:
                # This only builds the objects: nothing is connected to.
                if pool := getattr(client_for(url), "connection_pool", None):
                    pool.make_connection()
            except (TypeError, ValueError, RedisError) as error:
                raise ValueError(f"redis-py refuses an option after the '?': {error}") from None
        return url

    @field_validator("experiments")
    @classmethod
    def _experiments(cls, experiments: ExperimentSettings, info: ValidationInfo) -> ExperimentSettings:
        check_experiments(experiments, info.data.get("feed", FeedSettings()))
        return experiments

    @field_validator("prefix")
    @classmethod
    def _prefix(cls, prefix: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9._-]{0,48}", prefix):
            raise ValueError("may hold up to 48 letters, digits, '.', '_' and '-'")
        return prefix

    @field_validator("token")
    @classmethod
    def _token(cls, token: SecretStr | None) -> SecretStr | None:
        # A token read from a file or a Kubernetes secret often ends in a newline, which no header can carry.
        text = token.get_secret_value().strip() if token else ""
        return SecretStr(text) if text else None

    @field_validator("market_time_zone")
    @classmethod
    def _time_zone(cls, name: str) -> str:
        if not is_time_zone(name):
            raise ValueError("must be a time zone's name, such as Asia/Shanghai or America/New_York")
        return name


def load_settings(folder: Path = Path(), environment: Mapping[str, str] = os.environ) -> Settings:
    """The settings of a command run in `folder`. Raises InputError, naming the setting that is wrong."""
    return read_settings(Settings, folder, environment)
