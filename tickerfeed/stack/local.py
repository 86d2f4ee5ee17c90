"""Kafka and Redis together."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import SplitResult, unquote, urlsplit

from models.errors import InputError
from tickerfeed.stack.kafka import KafkaServer
from tickerfeed.stack.redis import RedisServer
from tickerfeed.stack.server import free_port

if TYPE_CHECKING:
    from tickerfeed.settings import Settings


class LocalStack:
    """Runs for the length of a `with` block."""

    def __init__(self, kafka: KafkaServer, redis: RedisServer) -> None:
        self.kafka = kafka
        self.redis = redis

    @classmethod
    def on_free_ports(cls, folder: Path) -> Self:
        return cls(KafkaServer(folder / "kafka", free_port()), RedisServer(folder / "redis", free_port()))

    @classmethod
    def as_configured(cls, settings: "Settings") -> Self:
        redis = urlsplit(settings.redis)
        if settings.kafka_client.protocol != "PLAINTEXT" or redis.scheme != "redis":
            raise InputError(
                "the local stack has no TLS or SASL: unset [kafka_client] and use a redis:// URL"
            )
        kafka_port = _local_port("TICKERFEED_KAFKA", urlsplit(f"//{settings.kafka.split(',')[0]}"), 9092)
        redis_port = _local_port("TICKERFEED_REDIS", redis, 6379)
        folder = settings.local_home / "stack"
        return cls(
            KafkaServer(folder / "kafka", kafka_port),
            RedisServer(folder / "redis", redis_port, unquote(redis.password or "")),
        )

    def __enter__(self) -> Self:
        with ExitStack() as started:
            for server in (self.redis, self.kafka):
                started.callback(server.stop)
                server.start()
            self._running = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def check(self) -> None:
        """Raises ServerFailed if either has stopped."""
        self.kafka.check()
        self.redis.check()


def _local_port(setting: str, address: SplitResult, default: int) -> int:
    if address.hostname not in ("127.0.0.1", "localhost"):
        raise InputError(f"{setting} names {address.hostname}, but the local stack listens on 127.0.0.1 only")
    return address.port or default
