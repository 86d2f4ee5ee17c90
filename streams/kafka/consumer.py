"""Consumers that read committed records only, from the start, and commit nothing by themselves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from streams.kafka.cluster import Cluster
from streams.runtime.outages import Dependency

Offsets = dict[TopicPartition, int]


async def connect(cluster: Cluster, kafka: Dependency, **options: Any) -> AIOKafkaConsumer:
    """Waits for the brokers if they are down. Once connected, aiokafka outlasts an outage by itself."""

    async def attempt() -> AIOKafkaConsumer:
        consumer = AIOKafkaConsumer(
            **cluster.aiokafka_options(),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            **options,
        )
        try:
            await consumer.start()
        except Exception:
            await consumer.stop()
            raise
        return consumer

    return await kafka.retry(attempt)


@asynccontextmanager
async def reader(cluster: Cluster, kafka: Dependency, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = await connect(cluster, kafka, **options)
    try:
        yield consumer
    finally:
        await consumer.stop()


async def records_until(consumer: AIOKafkaConsumer, ends: Offsets) -> AsyncIterator[ConsumerRecord]:
    """Reads each partition at least to its offset in `ends`, which the caller may lower. Skips tombstones."""
    while behind := [
        partition for partition, end in ends.items() if await consumer.position(partition) < end
    ]:
        consumer.pause(*(ends.keys() - set(behind)))
        for records in (await consumer.getmany(timeout_ms=100)).values():
            for record in records:
                if record.value is not None:
                    yield record
