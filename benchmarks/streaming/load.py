"""Sending events as an outside producer would, unkeyed, and timing the feeds that they cause."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from aiokafka import AIOKafkaProducer, TopicPartition

from models.events.kinds import KIND_OF
from models.events.types import Activity, News
from streams.kafka.cluster import Cluster
from streams.kafka.consumer import reader
from streams.kafka.producer import BatchProducer
from streams.runtime.outages import Dependency, kafka_is_down
from tickerfeed.sample import record_of

QUIET_SECONDS, PATIENCE_SECONDS = 3.0, 300.0
KAFKA = Dependency("kafka", kafka_is_down)


async def flood(cluster: Cluster, events: Sequence[Activity]) -> float:
    """All at once, spread over the partitions without regard to users. Returns when it began."""
    records: dict[str, list[tuple[bytes, bytes]]] = {"trades": [], "clicks": []}
    for event in events:
        records[_role(event)].append((event.id.encode(), record_of(event)))
    producer, began = BatchProducer(cluster, KAFKA), time.time()
    for role, pairs in records.items():
        await producer.send(role, [key for key, _ in pairs], [value for _, value in pairs])
    await producer.close()
    return began


async def play(cluster: Cluster, events: Sequence[Activity], times: Sequence[float]) -> float:
    """Each event at its time in seconds, however late the feeds are. Returns when it began."""
    records = [(cluster.topic(_role(event)), record_of(event)) for event in events]
    async with AIOKafkaProducer(**cluster.aiokafka_options()) as producer:
        for role in ("trades", "clicks"):
            await producer.partitions_for(cluster.topic(role))
        began = time.time()
        for (topic, value), at in zip(records, times, strict=True):
            if (early := began + at - time.time()) > 0:
                await asyncio.sleep(early)
            # One partition at a time, as the default partitioners of Java and librdkafka do it.
            await producer.send(topic, value, partition=int(at * 100) % cluster.topics.partitions)
    return began


async def feed_ends(cluster: Cluster) -> dict[TopicPartition, int]:
    async with reader(cluster, KAFKA) as consumer:
        ends: dict[TopicPartition, int] = await consumer.end_offsets(_partitions(cluster))
        return ends


async def last_feed(cluster: Cluster, after: int, done: Callable[[int], bool]) -> tuple[int, float]:
    """Waits until the feeds have grown past `after` and stopped. Gives their number, and when."""
    count, grew = after, time.time()
    async with reader(cluster, KAFKA) as consumer:
        while count == after or time.time() < grew + QUIET_SECONDS or not done(count - after):
            if time.time() > grew + PATIENCE_SECONDS:
                raise TimeoutError("the feeds stopped before every event had been answered")
            await asyncio.sleep(0.1)
            if (now := sum((await consumer.end_offsets(_partitions(cluster))).values())) > count:
                count, grew = now, time.time()
    return count, grew


async def latencies(
    cluster: Cluster, starts: dict[TopicPartition, int], due: dict[bytes, float]
) -> np.ndarray:
    """Seconds from when each user's one event was due to be sent, to the broker's time on their next feed."""
    waiting, found = dict(due), {}
    async with reader(cluster, KAFKA) as consumer:
        consumer.assign(list(starts))
        for partition, offset in starts.items():
            consumer.seek(partition, offset)
        while waiting:
            if not (fetched := await consumer.getmany(timeout_ms=10_000)):
                raise TimeoutError(f"{len(waiting)} events got no feed")
            for record in (record for records in fetched.values() for record in records):
                # The broker's clock is cut to milliseconds.
                if (stamp := (record.timestamp + 0.5) / 1000) > waiting.get(record.key, np.inf) - 0.001:
                    found[record.key] = stamp - waiting.pop(record.key)
    return np.array([found[key] for key in due])


async def alerts_of(cluster: Cluster, story: News, backlog: Sequence[News] = ()) -> list[float]:
    """Sends a backlog and then a story. Gives the seconds from then until a consumer had its alerts."""
    async with reader(cluster, KAFKA) as consumer, AIOKafkaProducer(**cluster.aiokafka_options()) as producer:
        consumer.assign(_partitions(cluster, "alerts"))
        await consumer.seek_to_end()
        await producer.partitions_for(cluster.topic("news"))
        for value in [record_of(each) for each in backlog]:
            await producer.send(cluster.topic("news"), value)
        await producer.flush()
        began, seconds, quoted = time.time(), [], json.dumps(story.id).encode()
        await producer.send_and_wait(cluster.topic("news"), record_of(story))
        while time.time() < began + (seconds[-1] + 2 if seconds else PATIENCE_SECONDS):
            alerts = chain.from_iterable((await consumer.getmany(timeout_ms=100)).values())
            seconds += [time.time() - began for alert in alerts if b'"article_id":' + quoted in alert.value]
    return seconds


def _partitions(cluster: Cluster, role: str = "recommendations") -> list[TopicPartition]:
    return [TopicPartition(cluster.topic(role), n) for n in range(cluster.topics.partitions)]


def _role(event: Activity) -> str:
    return KIND_OF[type(event)].name
