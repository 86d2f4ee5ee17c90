"""Sending records to Kafka, a batch to a partition, and waiting until the brokers have them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from aiokafka import AIOKafkaProducer, TopicPartition

from streams.kafka.cluster import Cluster
from streams.kafka.consumer import reader, records_until
from streams.kafka.topics import MAX_OUTPUT_BYTES
from streams.runtime.outages import Dependency
from streams.runtime.shards import shard_of

BATCH_BYTES = 900_000  # Under Kafka's default limit, for topics that someone else made.
STALL_SECONDS = 5.0  # aiokafka repeats a refused write for ever, so one that takes this long is an outage.
# After 2**31 records to a partition, aiokafka's sequence number turns negative and brokers refuse it.
# A new producer starts again from 0.
RECORDS_PER_PRODUCER = 2**30
SAMPLE_RECORDS = 200  # Of each partition, to tell whether its keys were placed among fewer partitions.


class BatchProducer:
    """Not for concurrent calls. Each agent has its own, so that none waits behind another's request."""

    def __init__(
        self,
        cluster: Cluster,
        kafka: Dependency,
        encoders: Mapping[str, Callable[[bytes], bytes]] | None = None,
    ) -> None:
        """`encoders` rewrite the values of the roles that they name."""
        self._cluster, self._kafka, self._encoders = cluster, kafka, encoders
        self._producer: AIOKafkaProducer | None = None
        self._sent = 0
        self._grown: dict[tuple[str, int], bool] = {}  # By topic and number of partitions.

    async def send(
        self,
        role: str,
        keys: Sequence[bytes],
        values: Sequence[bytes | None],
        stamps: Sequence[int] | None = None,
    ) -> None:
        """Returns once every record is safe on the topic. `stamps` are milliseconds, and default to now.

        A value of None is a tombstone, and goes to every partition that may hold its key.
        """
        if self._encoders and (encode := self._encoders.get(role)):
            values = [value and encode(value) for value in values]
        if keys:
            topic, times = self._cluster.topic(role), stamps or [round(time.time() * 1000)] * len(keys)
            cause = f"a write to {topic} is not confirmed; `tickerfeed doctor` checks its in-sync replicas"
            with self._kafka.down_if_slow(STALL_SECONDS, cause):
                await self._kafka.retry(lambda: self._send(topic, keys, values, times))

    async def close(self) -> None:
        producer, self._producer, self._sent = self._producer, None, 0
        if producer is not None:
            await producer.stop()

    async def _send(
        self, topic: str, keys: Sequence[bytes], values: Sequence[bytes | None], stamps: Sequence[int]
    ) -> None:
        if self._sent >= RECORDS_PER_PRODUCER:
            await self.close()
        producer = await self._connected()
        self._sent += len(keys)
        rows_of = await self._partition(topic, len(await producer.partitions_for(topic)), keys, values)
        receipts = []
        try:
            for partition, rows in rows_of.items():
                batch = producer.create_batch()
                for row in rows:
                    while not batch.append(key=keys[row], value=values[row], timestamp=stamps[row]):
                        receipts.append(await producer.send_batch(batch, topic, partition=partition))
                        batch = producer.create_batch()
                receipts.append(await producer.send_batch(batch, topic, partition=partition))
            await asyncio.gather(*receipts)
        except Exception:
            # A failed batch leaves a gap in the producer's sequence numbers. Closing also waits for the
            # batches still under way, so none of them can land after a later one.
            await self.close()
            await asyncio.gather(*receipts, return_exceptions=True)
            raise

    async def _partition(
        self, topic: str, count: int, keys: Sequence[bytes], values: Sequence[bytes | None]
    ) -> dict[int, list[int]]:
        """Each partition's rows."""
        rows_of = defaultdict(list)
        if None in values and await self._has_grown(topic, count):
            for row, shard in enumerate(map(shard_of, keys)):
                counts = range(1, count + 1) if values[row] is None else [count]
                for partition in {shard % earlier for earlier in counts}:
                    rows_of[partition].append(row)
        else:
            for row, key in enumerate(keys):
                rows_of[shard_of(key) % count].append(row)
        return rows_of

    async def _has_grown(self, topic: str, count: int) -> bool:
        """Whether adding partitions left keys behind. Such records are the oldest, and are never replaced."""
        if (topic, count) not in self._grown:
            partitions = [TopicPartition(topic, number) for number in range(count)]
            async with reader(self._cluster, self._kafka, fetch_max_wait_ms=20) as consumer:
                consumer.assign(partitions)
                seen: dict[int, int] = defaultdict(int)
                ends, grown = await consumer.end_offsets(partitions), False
                async for record in records_until(consumer, ends):
                    if record.key and shard_of(record.key) % count != record.partition:
                        grown = True
                        break
                    seen[record.partition] += 1
                    if seen[record.partition] == SAMPLE_RECORDS:
                        ends[partitions[record.partition]] = 0
            self._grown[topic, count] = grown
        return self._grown[topic, count]

    async def _connected(self) -> AIOKafkaProducer:
        if self._producer is None:
            self._producer = AIOKafkaProducer(
                **self._cluster.aiokafka_options(),
                enable_idempotence=True,
                max_batch_size=BATCH_BYTES,
                max_request_size=MAX_OUTPUT_BYTES,
                metadata_max_age_ms=5000,  # How soon added partitions are used.
            )
            try:
                await self._producer.start()
            except Exception:
                await self.close()
                raise
        return self._producer
