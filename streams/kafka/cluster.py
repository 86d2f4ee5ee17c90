"""One description of the cluster, as options for each client library that connects to it."""

import ssl
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from models.errors import InputError
from streams.kafka.settings import ROLES, KafkaSettings, TopicSettings
from streams.kafka.topics import topic_plan

if TYPE_CHECKING:
    from kafka import KafkaAdminClient


@dataclass(frozen=True)
class Cluster:
    servers: str  # host:port, separated by commas.
    prefix: str = ""
    settings: KafkaSettings = field(default_factory=KafkaSettings)
    topics: TopicSettings = field(default_factory=TopicSettings)

    def topic(self, role: str) -> str:
        """The name on the cluster of "news", "dead_letters" or another of the roles."""
        return f"{self.prefix}{getattr(self.topics, role.replace('-', '_'))}"

    def group(self, name: str) -> str:
        return f"{self.prefix}tickerfeed-{name}"

    def client_options(self) -> dict[str, Any]:
        """Arguments for kafka-python's producer, consumer and admin client."""
        return self._options(asynchronous=False) | {
            "bootstrap_timeout_ms": round(self.settings.connect_seconds * 1000),
            "reconnect_backoff_max_ms": 2000,
        }

    def aiokafka_options(self) -> dict[str, Any]:
        return self._options(asynchronous=True)

    def admin(self, **options: Any) -> "KafkaAdminClient":
        """A connected admin client, for a `with` block. Raises ConnectionError if there is none to be had."""
        from streams.kafka.connecting import connect_admin

        return connect_admin(self.client_options() | options)

    def ensure_topics(self, roles: Iterable[str] = ROLES) -> list[str]:
        """Makes the topics that are missing and returns their names. The others are left as they are."""
        from streams.kafka.creation import create_topics

        with self.admin() as admin:
            existing = set(admin.list_topics())
            missing = [role for role in roles if self.topic(role) not in existing]
            if not missing:
                return []
            brokers = count_brokers(admin)[0]
            plans = {self.topic(role): topic_plan(role, self.topics, brokers) for role in missing}
            create_topics(admin, plans)
            return list(plans)

    def topic_ids(self) -> dict[str, str]:
        """Topic name to id. A topic that is made again has its old name and offsets, but a new id."""
        with self.admin() as admin:
            topics = admin.describe_topics([self.topic(role) for role in ROLES])
        return {topic["name"]: str(topic.get("topic_id", "")) for topic in topics if not topic["error_code"]}

    def _options(self, *, asynchronous: bool) -> dict[str, Any]:
        options: dict[str, Any] = {
            "bootstrap_servers": self.servers.split(","),
            "security_protocol": self.settings.protocol,
            "ssl_context": self._ssl_context(),
        }
        if self.settings.uses_sasl:
            options["sasl_mechanism"] = self.settings.mechanism
            options["sasl_plain_username"] = self.settings.username
            options["sasl_plain_password"] = self.settings.password
        if self.settings.uses_oauth:
            from streams.kafka.oauth import AsyncTokens, tokens_for

            tokens = tokens_for(self.settings)
            options["sasl_oauth_token_provider"] = AsyncTokens(tokens) if asynchronous else tokens
        return options

    def _ssl_context(self) -> ssl.SSLContext | None:
        if not self.settings.uses_tls:
            return None
        try:
            context = ssl.create_default_context(cafile=self.settings.ca_file)
            if self.settings.cert_file:
                context.load_cert_chain(self.settings.cert_file, self.settings.key_file)
        except OSError as error:
            raise InputError(
                f"[kafka_client]: cannot load ca_file, cert_file or key_file: {error}"
            ) from error
        return context


def count_brokers(admin: "KafkaAdminClient") -> tuple[int, int]:
    """How many are up, and how many are down. A cluster goes on listing a dead broker, as fenced."""
    brokers = admin.describe_cluster()["brokers"]
    down = sum(bool(broker.get("is_fenced")) for broker in brokers)
    return len(brokers) - down, down
