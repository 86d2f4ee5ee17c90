"""Consumers that read committed records only, from the start, and commit nothing by themselves."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from models.errors import InputError
from models.events import wire
from streams.kafka.cluster import Cluster
from streams.runtime.outages import Dependency

log = logging.getLogger(__name__)

Payload = TypeVar("Payload")

_stopping: set[asyncio.Task[None]] = set()  # The event loop holds its tasks only weakly.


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
        # aiokafka's tasks must have begun before `stop`, or it raises CancelledError in the caller.
        await asyncio.sleep(0)
        return consumer

    return await kafka.retry(attempt)


@asynccontextmanager
async def reader(cluster: Cluster, kafka: Dependency, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
    consumer = await connect(cluster, kafka, **options)
    try:
        yield consumer
    finally:
        await disconnect(consumer, 0.2)


async def disconnect(consumer: AIOKafkaConsumer, seconds: float) -> None:
    """Waits only so long: with a fetch open, closing a TLS connection takes 30 s to time out."""
    _stopping.add(task := asyncio.create_task(consumer.stop()))
    task.add_done_callback(_stopping.discard)
    await asyncio.wait([task], timeout=seconds)


async def records_until(
    consumer: AIOKafkaConsumer, ends: dict[TopicPartition, int]
) -> AsyncIterator[ConsumerRecord]:
    """Reads at least to the offsets in `ends`, which the caller may lower. Skips tombstones."""
    while behind := [
        partition for partition, end in ends.items() if await consumer.position(partition) < end
    ]:
        consumer.pause(*(ends.keys() - set(behind)))
        for records in (await consumer.getmany(timeout_ms=100)).values():
            for record in records:
                if record.value is not None:
                    yield record


def decoded(decode: Callable[[bytes], Payload], records: Iterable[ConsumerRecord]) -> list[Payload]:
    """For internal topics. Skips tombstones and what another program wrote, and refuses a newer release's."""
    payloads, skipped = [], ""
    for record in records:
        try:
            if record.value is not None:
                payloads.append(decode(record.value))
        except InputError as error:
            place = f"{record.topic}[{record.partition}] at offset {record.offset}"
            if not isinstance(error, wire.Foreign):
                raise InputError(f"{place} {error}") from None
            skipped = place
    if skipped:
        log.warning("%s is not a Tickerfeed record, and is skipped", skipped)
    return payloads
