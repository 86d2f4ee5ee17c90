"""A Faust app whose events are batches of records. All reliance on Faust's internals is in this file.

Faust spends about 100 µs on an event before an agent sees it, which is more than the rest of the work.
Here one event stands for all the records that arrived while its agent was busy: batches grow with the
load, and nothing waits for one to fill. Each topic has one agent, which takes batches in order, so the
offset to commit is simply the end of the last batch that was acked.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust import Stream
from faust.app.base import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, AgentT, Message, TopicT
from mode.utils.futures import maybe_async, notify

from streams.kafka.cluster import Cluster
from streams.kafka.consumer import connect, disconnect
from streams.kafka.monitor import TopicMonitor
from streams.kafka.positions import ReadPositions
from streams.runtime.outages import Dependency
from streams.settings import WorkerSettings

log = logging.getLogger(__name__)

BUFFERED_BATCHES = 4  # With more than this waiting for an agent, its topics are not fetched.
BATCH_BYTES = 1 << 20
LEAVE_SECONDS = 3.0  # To leave the group when stopping.

AgentFunction = Callable[[Any], Awaitable[None]]


@dataclass(eq=False)
class Batch:
    topic_id: str  # With a record's partition and offset, it is the identity of an event that has no id.
    records: list[ConsumerRecord] = field(default_factory=list)
    ends: dict[TopicPartition, int] = field(default_factory=dict)  # The offsets to commit once it is done.
    taken: bool = False  # By its agent, after which it may not grow.
    size_bytes: int = 0

    def has_room(self, most_records: int) -> bool:
        return not self.taken and len(self.records) < most_records and self.size_bytes < BATCH_BYTES


async def batches(stream: Stream[Any]) -> AsyncIterator[Batch]:
    """An agent's batches. Each is acked when the agent comes back for the next, so never after an error."""
    async for event in stream.noack().events():
        batch: Any = event.value
        batch.taken = True
        yield batch
        event.ack()


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False  # Faust's is not idempotent, and cannot send whole batches.


class _WithoutTables(TableManager):
    async def on_start(self) -> None:
        """Faust would first wait a second for tables to be declared."""
        await self._update_channels()
        await self.recovery.start()


class BatchingApp(faust.App):
    BootStrategy = _WithoutProducer

    def __init__(
        self, cluster: Cluster, kafka: Dependency, topics: TopicMonitor, settings: WorkerSettings
    ) -> None:
        self.cluster, self.kafka, self.settings = cluster, kafka, settings
        self.positions = ReadPositions(topics)
        self.before_commit: list[Callable[[], Awaitable[None]]] = []
        super().__init__(
            cluster.group("workers"),
            broker_commit_interval=1.0,
            stream_recovery_delay=0.0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            TableManager=_WithoutTables,
            loop=asyncio.get_running_loop(),
        )

    def agent_on(self, role: str) -> Callable[[AgentFunction], AgentFunction]:
        """Declares the one agent of a topic."""

        def declare(work: AgentFunction) -> AgentFunction:
            self.agent(self.topic(self.cluster.topic(role)), name=role)(work)
            return work

        return declare

    def on_rebalance(
        self, revoked: Callable[[], Awaitable[None]], assigned: Callable[[set[int], int], Awaitable[None]]
    ) -> None:
        """`assigned` is given this worker's partitions of `activity`, and how many there are in all."""
        topic = self.cluster.topic("activity")

        async def on_assigned(*arguments: Any, **_: Any) -> None:
            _app, partitions = arguments
            count = len(self.batcher.kafka.partitions_for_topic(topic) or [0])  # It may have been deleted.
            await assigned({one.partition for one in partitions if one.topic == topic}, count)

        async def on_revoked(*_: Any, **__: Any) -> None:
            await revoked()

        self.on_partitions_assigned.connect(on_assigned)
        self.on_partitions_revoked.connect(on_revoked)

    async def _on_agent_error(self, agent: AgentT[Any], exc: BaseException) -> None:
        """Faust would restart the agent, which would then ack past the batch that it failed on."""
        self._crash(exc)
        await asyncio.Event().wait()

    async def run(self) -> None:
        """Runs until `stop`. Raises whatever ended an agent or any other part of the app."""
        await self.start()
        await self.wait_until_stopped()
        if self.crash_reason is not None:
            raise self.crash_reason

    def _new_consumer(self) -> "BatchingConsumer":
        return BatchingConsumer(
            self.transport,
            callback=self.topics.on_message,
            on_partitions_revoked=self._on_partitions_revoked,
            on_partitions_assigned=self._on_partitions_assigned,
            beacon=self.beacon,
            loop=self.loop,
        )

    def _create_directories(self) -> None:
        """There are no tables to keep on disk."""

    @property
    def batcher(self) -> "BatchingConsumer":
        assert isinstance(self.consumer, BatchingConsumer)
        return self.consumer


class _SameThread(driver.AIOKafkaConsumerThread):
    """Runs aiokafka on the app's loop. In a thread of its own it would fight the agents for the GIL."""

    app: BatchingApp

    async def start(self) -> None:
        session_ms = round(self.app.settings.session_seconds * 1000)
        self._consumer = await connect(
            self.app.cluster,
            self.app.kafka,
            group_id=self.app.conf.id,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 12,
            rebalance_timeout_ms=30_000,  # Time to finish the batches in hand.
            max_poll_interval_ms=2**31 - 1,
            metadata_max_age_ms=3000,  # How soon added partitions are noticed.
            fetch_max_wait_ms=100,  # A resumed partition is not fetched until the open request returns.
            max_partition_fetch_bytes=256 << 10,
        )

    async def stop(self) -> None:
        if self._consumer is not None:
            await disconnect(self._consumer, LEAVE_SECONDS)

    async def call_thread(self, fun: Callable[..., Awaitable[Any]], *args: Any, **kwargs: Any) -> Any:
        return await maybe_async(fun(*args, **kwargs))


class BatchingConsumer(driver.Consumer):
    app: BatchingApp

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._forget_assignment()

    def _forget_assignment(self) -> None:
        self._open_batches: dict[TopicT, Batch] = {}
        self._waiting: Counter[str] = Counter()  # Records fetched and not yet acked, by topic.
        self._to_commit: dict[
            TopicPartition, tuple[int, str]
        ] = {}  # Offsets to commit, with their topic's id.
        self._paused: set[str] = set()

    def _new_consumer_thread(self) -> _SameThread:
        return _SameThread(self, loop=self.loop, thread_loop=self.loop, beacon=self.beacon)

    @property
    def kafka(self) -> AIOKafkaConsumer:
        return self._thread._ensure_consumer()

    def assigned(self) -> set[TopicPartition]:
        return set(self._thread._consumer.assignment()) if self._thread._consumer else set()

    def lags(self, ends: dict[TopicPartition, int]) -> Counter[str]:
        """By topic: the records that are waiting here, and those up to `ends` that are not fetched yet."""
        lags = self._waiting.copy()
        for partition, position in self.app.positions.next.items():
            lags[partition.topic] += max(ends.get(partition, 0) - position, 0)
        return lags

    def handled(self) -> dict[TopicPartition, int]:
        """For each partition, an offset before which nothing is waiting for an agent."""
        positions = self.app.positions.next
        return {one: max(position - self._waiting[one.topic], 0) for one, position in positions.items()}

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._forget_assignment()
        self.app.positions.reassigned()
        await super().on_partitions_assigned(assigned, generation_id)

    async def _drain_messages(self, fetcher: Any) -> None:
        positions = self.app.positions
        while not fetcher.should_stop:
            await positions.sync(self.kafka)
            fetched = await self.kafka.getmany(timeout_ms=200)
            rebalances = self.app.rebalancing_count
            if not self.flow_active:
                await fetcher.wait(self.can_resume_flow)
            if self._still_assigned(rebalances):
                fetched = await positions.check(self.kafka, fetched)
            if self._still_assigned(rebalances):
                for partition, records in fetched.items():
                    self._add_to_batches(partition, records)

    def _still_assigned(self, rebalances: int) -> bool:
        """If not, a fetch is dropped: after a rebalance aiokafka starts again from the committed offsets."""
        return self.flow_active and rebalances == self.app.rebalancing_count

    def _add_to_batches(self, partition: TopicPartition, records: list[ConsumerRecord]) -> None:
        channel = next(channel for channel in self.app.topics if partition.topic in channel.topics)
        size, topic_id = self.app.settings.batch_size, self.app.positions.topic_ids[partition.topic]
        self._waiting[partition.topic] += len(records)
        while records:
            batch = self._open_batches.get(channel)
            if batch is None or batch.topic_id != topic_id or not batch.has_room(size):
                batch = self._open_batches[channel] = Batch(topic_id)
                channel.queue.put_nowait(self._event(batch, records[0]))
            room = size - len(batch.records)
            part, records = records[:room], records[room:]
            batch.records += part
            batch.size_bytes += sum([record.serialized_value_size for record in part])
            batch.ends[partition] = part[-1].offset + 1
        self._pause_busy_topics()

    def _event(self, batch: Batch, first: ConsumerRecord) -> faust.Event:
        message = self._to_message(TP(first.topic, first.partition), first)
        message.value, message.refcount = batch, 1  # type: ignore[assignment]
        return faust.Event(self.app, None, batch, None, message)

    def _pause_busy_topics(self) -> None:
        """Stops fetching only the topics whose agent is behind, so that the others go on."""
        behind = [channel for channel in self._open_batches if channel.queue.qsize() > BUFFERED_BATCHES]
        paused = {topic for channel in behind for topic in channel.topics}
        if paused != self._paused:
            self._paused = paused
            for partition in self.assigned():
                (self.kafka.pause if partition.topic in paused else self.kafka.resume)(partition)

    def ack(self, message: Message) -> bool:
        batch: Any = message.value
        message.acked = True
        self._unacked_messages.discard(message)
        notify(self._waiting_for_ack)
        self._to_commit |= {partition: (end, batch.topic_id) for partition, end in batch.ends.items()}
        self._waiting.subtract(Counter(record.topic for record in batch.records))
        self._pause_busy_topics()
        return True

    async def force_commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        offsets = dict(self._to_commit)
        if not offsets:
            return False
        try:
            async with asyncio.timeout(self.app.settings.session_seconds):
                for step in self.app.before_commit:
                    await step()
                await self.kafka.commit(offsets)
        except (KafkaError, TimeoutError) as error:
            # Faust would crash. The worst that follows is a redelivery, which counts once.
            log.info("offsets were not committed (%s)", type(error).__name__)
            return False
        self._to_commit = dict(self._to_commit.items() - offsets.items())
        return True

    async def perform_seek(self) -> None:
        """A new assignment already starts at the committed offsets."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's stall detector reads the bookkeeping that this class replaces."""

    def close(self) -> None:
        """Faust calls this on a rebalance during shutdown, and would lose the last commit."""
