"""Reading one topic from a command, outside any rebalancing."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from models.errors import InputError
from streams.kafka.cluster import Cluster


@contextmanager
def topic_reader(cluster: Cluster, topic: str, group: str | None = None) -> Iterator[KafkaConsumer]:
    """A consumer of committed records on every partition, from the group's offsets or else the start."""
    with cluster.admin() as admin:
        (described,) = admin.describe_topics([topic])
    if described["error_code"]:
        raise InputError(f"Kafka at {cluster.servers} has no topic {topic} that we may read")
    consumer = KafkaConsumer(
        **cluster.client_options(),
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        allow_auto_create_topics=False,
        fetch_max_wait_ms=100,
    )
    with closing(consumer):
        consumer.assign([TopicPartition(topic, part["partition_index"]) for part in described["partitions"]])
        yield consumer


def up_to_now(consumer: KafkaConsumer) -> Iterator[ConsumerRecord]:
    """The records before the ends that the partitions have now. Leaves the consumer at those ends."""
    ends = consumer.end_offsets(list(consumer.assignment()))
    while any(consumer.position(partition) < end for partition, end in ends.items()):
        for partition, records in consumer.poll(200).items():
            yield from (record for record in records if record.offset < ends[partition])
    for partition, end in ends.items():
        consumer.seek(partition, end)
