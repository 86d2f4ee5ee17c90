"""`activity` and `overflow`, which are the log of what Redis must hold."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple

import kafka
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from kafka.admin import OffsetSpec

from streams.kafka.cluster import Cluster
from streams.kafka.inspection import committed_offsets, describe_topics
from streams.state.checkpoints import COUNTED_TOPICS
from streams.state.layout import checkpoint_field

SILENCE_SECONDS = 30.0


class Partition(NamedTuple):
    topic: str
    number: int
    field: bytes  # Of its checkpoint in a shard.
    start: int
    committed: int  # By the workers, or 0.
    end: int

    @property
    def address(self) -> TopicPartition:
        return TopicPartition(self.topic, self.number)


Partitions = Mapping[str, Sequence[Partition]]  # By role.


def read_partitions(admin: kafka.KafkaAdminClient, cluster: Cluster) -> Partitions:
    topics = describe_topics(admin, cluster, all_configs=False)
    if missing := [role for role in COUNTED_TOPICS if role not in topics]:
        cluster.ensure_topics(missing)
        return read_partitions(admin, cluster)
    committed = committed_offsets(admin, cluster, {topic.name: topic.id for topic in topics.values()})
    places = {
        role: [kafka.TopicPartition(topics[role].name, number) for number in range(topics[role].partitions)]
        for role in COUNTED_TOPICS
    }
    everywhere = [place for role in COUNTED_TOPICS for place in places[role]]
    starts, ends = (offsets_at(admin, everywhere, spec) for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST))
    return {
        role: [
            Partition(
                place.topic,
                place.partition,
                checkpoint_field(topics[role].id, place.partition),
                starts[place],
                min(committed.get(place, 0), ends[place]),
                ends[place],
            )
            for place in places[role]
        ]
        for role in COUNTED_TOPICS
    }


def offsets_at(
    admin: kafka.KafkaAdminClient, places: Sequence[tuple[str, int]], when: int
) -> dict[tuple[str, int], int]:
    """`when` is an OffsetSpec, or milliseconds: then the first offset from that time on, or -1."""
    found = admin.list_partition_offsets({kafka.TopicPartition(*place): when for place in places})
    return {place: answer.offset for place, answer in found.items()}


def checkpoint_fields(partitions: Partitions) -> dict[str, list[bytes]]:
    return {role: [one.field for one in theirs] for role, theirs in partitions.items()}


class TopicTail:
    """Reads partitions to their ends, and later goes on from there."""

    def __init__(self, consumer: AIOKafkaConsumer, starts: Mapping[TopicPartition, int]) -> None:
        self.offsets = dict(starts)  # Just past what has been read.
        self._consumer = consumer
        consumer.assign(list(starts))
        for place, offset in starts.items():
            consumer.seek(place, offset)

    async def read(self) -> AsyncIterator[list[ConsumerRecord]]:
        """Raises TimeoutError if the brokers go silent."""
        consumer = self._consumer
        ends = await asyncio.wait_for(consumer.end_offsets(list(self.offsets)), SILENCE_SECONDS)
        while behind := [place for place, end in ends.items() if self.offsets[place] < end]:
            async with asyncio.timeout(SILENCE_SECONDS):
                while True:
                    fetched = await consumer.getmany(*behind, timeout_ms=100, max_records=2000)
                    reached = {place: await consumer.position(place) for place in behind}
                    if reached.items() - self.offsets.items():
                        break
            self.offsets |= reached
            yield [record for records in fetched.values() for record in records]
