"""The brokers, the topics and the worker: the [kafka_client], [topics] and [worker] tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KafkaSettings:
    protocol: str = "PLAINTEXT"


@dataclass(frozen=True)
class TopicSettings:
    news: str = "news"
    trades: str = "trades"
    clicks: str = "clicks"
    controls: str = "controls"
    articles: str = "articles"
    activity: str = "activity"
    rules: str = "rules"
    recommendations: str = "recommendations"
    alerts: str = "alerts"
    dead_letters: str = "dead-letters"


@dataclass(frozen=True)
class WorkerSettings:
    active_minutes: float = 30.0
