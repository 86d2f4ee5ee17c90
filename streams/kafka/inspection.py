"""Finds where topics that somebody else made, or changed, will not do."""

from collections.abc import Iterator
from dataclasses import dataclass

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from streams.kafka.cluster import Cluster
from streams.kafka.settings import ROLES
from streams.kafka.topics import COMPACTED

HOUR_MS = 3_600_000


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    replicas: int
    configs: dict[str, str]


def describe_topics(admin: KafkaAdminClient, cluster: Cluster) -> dict[str, Topic]:
    """The topics that exist, by role."""
    roles = {cluster.topic(role): role for role in ROLES}
    found = {topic["name"]: topic["partitions"] for topic in admin.describe_topics(list(roles))}
    found = {name: partitions for name, partitions in found.items() if partitions}
    if not found:
        return {}
    resources = [ConfigResource("topic", name) for name in found]
    configs = admin.describe_configs(resources, config_filter="all")["topic"]
    return {
        roles[name]: Topic(
            name,
            len(partitions),
            len(partitions[0]["replica_nodes"]),
            {key: config["value"] for key, config in configs.get(name, {}).items()},
        )
        for name, partitions in found.items()
    }


def data_losses(topics: dict[str, Topic], window_hours: float) -> Iterator[str]:
    """Each way in which Kafka would drop records that are still needed, with its fix."""
    for role, topic in topics.items():
        policy = topic.configs.get("cleanup.policy")
        if role in COMPACTED and policy not in (None, "compact"):
            yield f"{topic.name} drops old records, but each key's last must stay: set cleanup.policy=compact"
        if role in ("activity", "overflow", "alerts") and "compact" in (policy or ""):
            yield f"{topic.name} keeps only each user's last record: set cleanup.policy=delete"
        retention = int(topic.configs.get("retention.ms", -1))
        if role == "articles" and policy != "compact" and 0 <= retention < window_hours * HOUR_MS:
            yield f"{topic.name} keeps less than the {window_hours:g}-hour window: raise its retention.ms"


def weaknesses(topics: dict[str, Topic], brokers: int) -> Iterator[str]:
    if brokers > 1 and (alone := [topic.name for topic in topics.values() if topic.replicas == 1]):
        yield f"one broker's disk holds the only copy of {', '.join(alone)}: add replicas"
    if "activity" in topics and topics["activity"].partitions == 1:
        yield f"{topics['activity'].name} has one partition, so a second worker would have no users to serve"
