"""Consumers that read committed records only, from the start, and commit nothing by themselves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer

from streams.kafka.cluster import Cluster
from streams.runtime.outages import Dependency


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
