"""What the brokers say of the topics now. aiokafka knows no topic ids, so this asks through kafka-python."""

import asyncio
import math
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from aiokafka import TopicPartition
from kafka import KafkaAdminClient

from streams.kafka.cluster import Cluster
from streams.kafka.inspection import TopicDescription, committed_offsets, describe_topics
from streams.runtime.outages import Dependency

Answer = TypeVar("Answer")

ANSWER_SECONDS = 5.0


class TopicMonitor:
    def __init__(self, cluster: Cluster, kafka: Dependency) -> None:
        self.topics: dict[str, TopicDescription] = {}  # By role. One that does not exist is left out.
        self.ids: dict[str, str] = {}  # By name. A deleted topic keeps its id until it is made again.
        self.checked_at = -math.inf  # When the last answer was asked for, by `time.monotonic`.
        self._cluster, self._kafka = cluster, kafka
        self._thread = ThreadPoolExecutor(1, "topic-monitor")
        self._admin: KafkaAdminClient | None = None

    async def refresh(self) -> dict[str, TopicDescription]:
        self.checked_at, self.topics = await self.ask(
            lambda admin: (time.monotonic(), describe_topics(admin, self._cluster, all_configs=False))
        )
        self.ids |= {topic.name: topic.id for topic in self.topics.values()}
        return self.topics

    async def existing(self, *roles: str) -> list[TopicDescription]:
        """These topics as they are now. One that was deleted is made again."""
        while not (await self.refresh()).keys() >= set(roles):
            await self.make(roles)
        return [self.topics[role] for role in roles]

    async def make(self, roles: Collection[str]) -> None:
        await self._kafka.retry(lambda: asyncio.to_thread(self._cluster.ensure_topics, roles))

    def readable(self, partitions: Iterable[TopicPartition]) -> list[TopicPartition]:
        """Those that exist, in topics whose partitions all have leaders. A request for another would hang."""
        counts = {topic.name: topic.partitions for topic in self.topics.values() if topic.in_sync}
        return [one for one in partitions if one.partition < counts.get(one.topic, 0)]

    async def committed(self) -> dict[tuple[str, int], int]:
        """The workers' offsets, in the topics as they were at the last refresh."""
        return await self.ask(lambda admin: committed_offsets(admin, self._cluster, self.ids))

    async def ask(self, question: Callable[[KafkaAdminClient], Answer]) -> Answer:
        """Waits out an outage."""
        loop = asyncio.get_running_loop()
        with self._kafka.down_if_slow(ANSWER_SECONDS, "the brokers do not answer"):
            return await self._kafka.retry(lambda: loop.run_in_executor(self._thread, self._ask, question))

    def close(self) -> None:
        self._thread.submit(self._disconnect)

    def _ask(self, question: Callable[[KafkaAdminClient], Answer]) -> Answer:
        self._admin = self._admin or self._cluster.admin(request_timeout_ms=round(2000 * ANSWER_SECONDS))
        try:
            return question(self._admin)
        except Exception:
            self._disconnect()
            raise

    def _disconnect(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            admin.close()
