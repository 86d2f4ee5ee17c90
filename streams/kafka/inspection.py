"""Finds where topics that somebody else made, or changed, will not do."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from models.errors import InputError
from streams.kafka.cluster import Cluster
from streams.kafka.settings import ROLES
from streams.kafka.topics import COMPACTED

log = logging.getLogger(__name__)

HOUR_MS = 3_600_000
IRREPLACEABLE = ("rules", "activity", "overflow")  # Without them, controls lapse and events are lost.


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
        retention = int(topic.configs.get("retention.ms", -1))
        expires = retention >= 0 or int(topic.configs.get("retention.bytes", -1)) >= 0
        if role in COMPACTED and "delete" in (policy or "") and expires:
            yield f"{topic.name} drops old records, but each key's last must stay: set cleanup.policy=compact"
        if role in ("activity", "overflow", "alerts", "recalls") and "compact" in (policy or ""):
            yield f"{topic.name} keeps only each user's last record: set cleanup.policy=delete"
        if role == "articles" and policy != "compact" and 0 <= retention < window_hours * HOUR_MS:
            yield f"{topic.name} keeps less than the {window_hours:g}-hour window: raise its retention.ms"


def require_sound_topics(cluster: Cluster, window_hours: float) -> None:
    """Makes the missing topics. Refuses one that would lose controls or events, and warns of others."""
    cluster.ensure_topics()
    with cluster.admin() as admin:
        topics = describe_topics(admin, cluster)
    if hidden := [topic.name for topic in topics.values() if not topic.configs]:
        log.warning("without DescribeConfigs, the retention of %s cannot be checked", ", ".join(hidden))
    for role, topic in topics.items():
        for loss in data_losses({role: topic}, window_hours):
            if role in IRREPLACEABLE:
                raise InputError(
                    f"the topic {loss}; if it is another program's, give [topics] {role} a new name"
                )
            log.warning("the topic %s", loss)


def weaknesses(topics: dict[str, Topic], brokers: int) -> Iterator[str]:
    if brokers > 1 and (alone := [topic.name for topic in topics.values() if topic.replicas == 1]):
        yield f"one broker's disk holds the only copy of {', '.join(alone)}: add replicas"
    if "activity" in topics and topics["activity"].partitions == 1:
        yield f"{topics['activity'].name} has one partition, so a second worker would have no users to serve"
