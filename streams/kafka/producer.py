"""Sending records to Kafka, a batch to a partition, and waiting until the brokers have them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

from aiokafka import AIOKafkaProducer

from streams.kafka.cluster import Cluster
from streams.kafka.topics import MAX_OUTPUT_BYTES
from streams.runtime.outages import Dependency
from streams.runtime.shards import shard_of

BATCH_BYTES = 900_000  # Under Kafka's default limit, for topics that someone else made.


class BatchProducer:
    """One sender at a time. Each agent has its own, so that none waits behind another's request."""

    def __init__(self, cluster: Cluster, kafka: Dependency) -> None:
        self._cluster, self._kafka = cluster, kafka
        self._producer: AIOKafkaProducer | None = None

    async def send(
        self,
        role: str,
        keys: Sequence[bytes],
        values: Sequence[bytes | None],
        stamps: Sequence[int] | None = None,
    ) -> None:
        """Returns once every record is safe on the topic. `stamps` are milliseconds, and default to now."""
        if keys:
            times = stamps or [round(time.time() * 1000)] * len(keys)
            await self._kafka.retry(lambda: self._send(self._cluster.topic(role), keys, values, times))

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            await producer.stop()

    async def _send(
        self, topic: str, keys: Sequence[bytes], values: Sequence[bytes | None], stamps: Sequence[int]
    ) -> None:
        producer = await self._connected()
        count = len(await producer.partitions_for(topic))
        rows_of = defaultdict(list)
        for row, key in enumerate(keys):
            rows_of[shard_of(key) % count].append(row)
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

    async def _connected(self) -> AIOKafkaProducer:
        if self._producer is None:
            self._producer = AIOKafkaProducer(
                **self._cluster.aiokafka_options(),
                enable_idempotence=True,
                max_batch_size=BATCH_BYTES,
                max_request_size=MAX_OUTPUT_BYTES,
            )
            try:
                await self._producer.start()
            except Exception:
                await self.close()
                raise
        return self._producer
