"""Where the consumer group's member is in each partition, and in which topic of that name.

A topic that is deleted and made again has its old name and a new id. aiokafka would read on from the old
offset, and so skip the new topic's first records. Here each position belongs to an id, and a partition
whose topic has another id is read from its start.
"""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import IllegalStateError

from streams.kafka.monitor import TopicMonitor

Fetched = dict[TopicPartition, list[ConsumerRecord]]

TRUST_SECONDS = 2.0  # Records wait for the ids to be checked if the last check is older than this.


class Jump(NamedTuple):
    """Offsets that gave no record: transaction markers, aborted or compacted records, or expired ones."""

    topic_id: str
    partition: TopicPartition
    start: int
    end: int


class ReadPositions:
    def __init__(self, monitor: TopicMonitor) -> None:
        self.topic_ids: dict[str, str] = {}  # By name: the topics that the positions are in.
        self.next: dict[TopicPartition, int] = {}  # For each assigned partition, the next offset to read.
        self.jumps: list[Jump] = []  # The caller clears them.
        self._monitor = monitor
        self._reassigned = True
        self._checked_at = self._synced_at = 0.0
        # What was passed on since the ids were last checked, with the time.
        self._unchecked: list[tuple[float, TopicPartition, list[ConsumerRecord]]] = []
        # What was passed on just before its topic proved to be new, by offset. It may be of either topic.
        self._passed_on: dict[TopicPartition, dict[int, ConsumerRecord]] = defaultdict(dict)

    def reassigned(self) -> None:
        self._reassigned, self.next = True, {}

    async def check(self, consumer: AIOKafkaConsumer, fetched: Fetched) -> Fetched:
        """The part of a fetch that may be passed on. A partition at a wrong position is moved instead."""
        if not self._reassigned and self._in_doubt(fetched):
            await self._monitor.refresh()
        committed = None
        while self._reassigned:
            self._reassigned = False
            await self._monitor.refresh()
            committed = await self._monitor.committed()
        replaced = self._adopt_ids()
        moved = set()
        if committed is not None:
            self.next = {one: committed.get(one, 0) for one in consumer.assignment()}
            moved = {one for one in self.next if one not in committed}
        if replaced:
            moved |= {one for one in consumer.assignment() if one.topic in replaced and committed is None}
        for partition in moved:
            consumer.seek(partition, 0)  # aiokafka goes on to the first offset that still exists.
            self.next[partition] = 0
        return {one: self._pass_on(one, records) for one, records in fetched.items() if one not in moved}

    async def sync(self, consumer: AIOKafkaConsumer) -> None:
        """Follows the consumer past offsets that gave no record. Call it with no fetch in hand."""
        if time.monotonic() < self._synced_at + 1:
            return
        self._synced_at = time.monotonic()
        for partition in list(self.next):
            with suppress(TimeoutError, IllegalStateError):
                async with asyncio.timeout(0):  # `position` waits while there is none, as in a rebalance.
                    position = await consumer.position(partition)
                if position > self.next.get(partition, position):
                    self._advance(partition, position, position)

    def _in_doubt(self, fetched: Fetched) -> bool:
        overdue = time.monotonic() > self._monitor.checked_at + TRUST_SECONDS
        return any(
            overdue or records[0].offset < max(self.next.get(partition, 0), 1)
            for partition, records in fetched.items()
        )

    def _adopt_ids(self) -> set[str]:
        """Takes the monitor's latest answer, and returns the names of the topics that are new in it."""
        if self._checked_at == self._monitor.checked_at:
            return set()
        ids, self._checked_at = self._monitor.ids, self._monitor.checked_at
        replaced = {name for name, known in self.topic_ids.items() if ids[name] != known}
        self.topic_ids = dict(ids)
        unchecked, self._unchecked = self._unchecked, []
        for at, partition, records in unchecked:
            if partition.topic in replaced:
                self._passed_on[partition] |= {record.offset: record for record in records}
            elif at > self._checked_at:
                self._unchecked.append((at, partition, records))
        return replaced

    def _pass_on(self, partition: TopicPartition, records: list[ConsumerRecord]) -> list[ConsumerRecord]:
        self._advance(partition, records[0].offset, records[-1].offset + 1)
        self._unchecked.append((time.monotonic(), partition, records))
        if earlier := self._passed_on.get(partition):
            # An event with no id is known by its topic's id, so it would count again under the new one.
            # As a tombstone it is skipped, and its offset is still committed.
            return [replace(one, value=None) if earlier.get(one.offset) == one else one for one in records]
        return records

    def _advance(self, partition: TopicPartition, first: int, end: int) -> None:
        if first > (expected := self.next.get(partition, first)):
            self.jumps.append(Jump(self.topic_ids[partition.topic], partition, expected, first))
        self.next[partition] = end
