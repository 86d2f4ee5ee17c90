"""The state of the topics, and the settings and failures by which they would lose or refuse records."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aiokafka import TopicPartition
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError

from models.errors import InputError
from streams.kafka.cluster import Cluster
from streams.kafka.settings import ROLES
from streams.kafka.topics import COMPACTED, MAX_LAG, MIN_LAG, cleanup_configs

log = logging.getLogger(__name__)

HOUR_MS = 3_600_000
IRREPLACEABLE = ("rules", "activity", "overflow")  # Without them, controls lapse and events are lost.


@dataclass(frozen=True)
class TopicDescription:
    name: str
    id: str  # A topic that is made again has its old name, but a new id.
    partitions: int
    replicas: int
    in_sync: int  # The fewest in-sync replicas of any partition, and 0 if one has no leader.
    configs: dict[str, str]

    def all_partitions(self) -> list[TopicPartition]:
        return [TopicPartition(self.name, number) for number in range(self.partitions)]

    @property
    def write_fault(self) -> str | None:
        """Why the brokers refuse writes to some partition, if they do."""
        needed = min(int(self.configs.get("min.insync.replicas", 1)), self.replicas)
        if self.in_sync >= needed:
            return None
        return f"{self.name} has {self.in_sync} in-sync replica(s) and needs {needed}: bring its brokers back"


def describe_topics(
    admin: KafkaAdminClient, cluster: Cluster, *, all_configs: bool = True
) -> dict[str, TopicDescription]:
    """The topics that exist, by role. Without `all_configs`, only those short of replicas have configs."""
    roles = {cluster.topic(role): role for role in ROLES}
    topics = [
        TopicDescription(
            topic["name"],
            str(topic.get("topic_id", "")),
            len(parts),
            len(parts[0]["replica_nodes"]),
            min(len(part["isr_nodes"]) if part["leader_id"] >= 0 else 0 for part in parts),
            {},
        )
        for topic in admin.describe_topics(list(roles))
        if (parts := topic["partitions"])
    ]
    if wanted := [topic for topic in topics if all_configs or topic.in_sync < topic.replicas]:
        resources = [ConfigResource("topic", topic.name) for topic in wanted]
        configs = admin.describe_configs(resources, config_filter="all")["topic"]
        for topic in wanted:
            topic.configs.update({key: one["value"] for key, one in configs.get(topic.name, {}).items()})
    return {roles[topic.name]: topic for topic in topics}


def committed_offsets(
    admin: KafkaAdminClient, cluster: Cluster, ids: Mapping[str, str]
) -> dict[tuple[str, int], int]:
    """The workers' offsets by topic name and partition, but for those made in an earlier topic of the name.

    A worker commits the topic's id with each offset. Release 0.1.0 and Kafka's own tools commit none.
    """
    group = cluster.group("workers")
    return {
        partition: commit.offset
        for partition, commit in admin.list_group_offsets(group)[group].items()
        if commit.offset >= 0 and (not commit.metadata or commit.metadata == ids.get(partition.topic))
    }


def data_losses(topics: dict[str, TopicDescription], window_hours: float) -> Iterator[str]:
    """Each way in which Kafka would drop records that are still needed, with its fix."""
    for role, topic in topics.items():
        policy = topic.configs.get("cleanup.policy")
        retention = int(topic.configs.get("retention.ms", -1))
        expires = retention >= 0 or int(topic.configs.get("retention.bytes", -1)) >= 0
        if role in COMPACTED and "delete" in (policy or "") and expires:
            yield f"{topic.name} drops old records, but each key's last must stay: set cleanup.policy=compact"
        if role in ("activity", "overflow", "served", "alerts", "recalls") and "compact" in (policy or ""):
            yield f"{topic.name} keeps only each user's last record: set cleanup.policy=delete"
        if role == "articles" and policy != "compact" and 0 <= retention < window_hours * HOUR_MS:
            yield f"{topic.name} keeps less than the {window_hours:g}-hour window: raise its retention.ms"


def early_compaction(cluster: Cluster, topics: dict[str, TopicDescription]) -> str | None:
    """Set if `recommendations` is compacted at once, as release 0.1.0 made it."""
    topic, days = topics.get("recommendations"), cluster.topics.feed_retention_days
    if topic and days and topic.configs.get(MIN_LAG) == "0" and "compact" in topic.configs["cleanup.policy"]:
        lags = " and ".join(map("=".join, _feed_lags(cluster).items()))
        return f"{topic.name} may drop feeds before the audit trail has read them: set {lags}"
    return None


def delay_compaction(cluster: Cluster) -> None:
    with cluster.admin() as admin:
        if fault := early_compaction(cluster, describe_topics(admin, cluster)):
            try:
                admin.alter_configs(
                    [ConfigResource("topic", cluster.topic("recommendations"), _feed_lags(cluster))]
                )
            except (KafkaError, ValueError) as error:
                log.warning("the topic %s (setting them failed: %s)", fault, error)


def _feed_lags(cluster: Cluster) -> dict[str, str]:
    configs = cleanup_configs("recommendations", cluster.topics)
    return {name: str(configs[name]) for name in (MIN_LAG, MAX_LAG)}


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


def weaknesses(topics: dict[str, TopicDescription], brokers: int) -> Iterator[str]:
    """What works now, but leaves no margin."""
    if short := [one.name for one in topics.values() if one.in_sync < one.replicas and not one.write_fault]:
        yield f"some replicas of {', '.join(short)} are out of sync: check the brokers"
    if brokers > 1 and (alone := [topic.name for topic in topics.values() if topic.replicas == 1]):
        yield f"one broker's disk holds the only copy of {', '.join(alone)}: add replicas"
    if "activity" in topics and topics["activity"].partitions == 1:
        yield f"{topics['activity'].name} has one partition, so a second worker would have no users to serve"
