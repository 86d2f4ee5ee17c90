"""Reads the internal topics from given offsets, with no consumer group: the archive stores the offsets."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaTimeoutError

from batch.archive.archive import Offsets
from models.errors import InputError
from models.events import wire
from models.events.types import Activity, Article, Rule
from models.gaps import Gap

log = logging.getLogger(__name__)

Event = Article | Activity | Rule


def _activity(value: bytes) -> list[Event]:
    return [event for event in wire.decode_activity(value) if not isinstance(event, wire.Refresh)]


DECODERS: dict[str, Callable[[bytes], list[Event]]] = {
    "rules": lambda value: [wire.decode_rule(value)],
    "articles": lambda value: [wire.decode_article(value)],
    "activity": _activity,
    "overflow": _activity,
}
STALL_SECONDS = 30


class KafkaAccess(Protocol):
    def topic(self, role: str) -> str: ...
    def client_options(self) -> dict[str, Any]: ...
    def ensure_topics(self) -> list[str]: ...
    def topic_ids(self) -> dict[str, str]: ...


class TopicReader:
    def __init__(
        self, cluster: KafkaAccess, offsets: Offsets, roles: Sequence[str] = tuple(DECODERS)
    ) -> None:
        # Counts by role, which the caller may clear.
        self.read: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.gaps: list[Gap] = []  # Between the offsets that it was given and where it could start.
        self.starts: dict[tuple[str, int], int] = {}  # The offset at which each partition is first read.
        self._cluster = cluster
        self._roles = {cluster.topic(role): role for role in roles}
        self._ids = cluster.topic_ids()
        if not self._ids.keys() >= self._roles.keys():
            cluster.ensure_topics()
            self._ids = cluster.topic_ids()
        self._consumer = KafkaConsumer(
            **cluster.client_options(),
            isolation_level="read_committed",
            auto_offset_reset="none",
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            max_poll_records=10_000,
        )
        try:
            self._partitions = self._find_partitions()
            self._seek(offsets)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2000)

    def poll(self, seconds: float) -> list[Any]:
        events = []
        for partition, records in self._consumer.poll(timeout_ms=seconds * 1000).items():
            role = self._roles[partition.topic]
            events += (found := self._events(role, records))
            self.read[role] += len(found)
        return events

    def drain(self) -> Iterator[Any]:
        """Everything up to where the topics end now."""
        ends, last, deadline = self._ends(), None, 0.0
        while behind := self._behind(ends):
            if behind != last:
                last, deadline = behind, time.monotonic() + STALL_SECONDS
            elif time.monotonic() > deadline:
                raise KafkaTimeoutError(f"Kafka has sent nothing for {STALL_SECONDS} seconds")
            yield from (events := self.poll(0.2))
            last = None if events else last  # Time spent in the caller is not a stall.

    def offsets(self) -> Offsets:
        """Just past the last record that `poll` returned."""
        offsets: Offsets = {}
        for partition in self._partitions:
            offsets.setdefault(self._key(partition.topic), {})[partition.partition] = self._position(
                partition
            )
        return offsets

    def lag(self) -> int:
        return self._behind(self._ends())

    def outdated(self) -> bool:
        """Whether a topic has been made again or given more partitions since this reader started."""
        ids = self._cluster.topic_ids()
        if any(ids.get(topic) != self._ids[topic] for topic in self._roles):
            return True
        return self._find_partitions() != self._partitions

    def _events(self, role: str, records: list[Any]) -> list[Any]:
        """Of consecutive records of one partition."""
        events = []
        for record in records:
            try:
                events += self._decode(role, record)
            except InputError as error:
                self._skip(record, error)
        return events

    def _decode(self, role: str, record: Any) -> list[Any]:
        return [] if record.value is None else DECODERS[role](record.value)

    def _find_partitions(self) -> list[TopicPartition]:
        self._consumer.topics()  # Refreshes what the client knows of the cluster.
        found = {topic: self._consumer.partitions_for_topic(topic) for topic in self._roles}
        if missing := [topic for topic in found if not found[topic] or topic not in self._ids]:
            raise KafkaTimeoutError(f"the topic {missing[0]} is not there yet")
        return [TopicPartition(topic, number) for topic in found for number in sorted(found[topic])]

    def _seek(self, offsets: Offsets) -> None:
        self._consumer.assign(self._partitions)
        ends, expired = self._ends(), Counter[str]()
        for partition, first in self._consumer.beginning_offsets(self._partitions).items():
            offset = offsets.get(self._key(partition.topic), {}).get(partition.partition, 0)
            expired[partition.topic] += max(first - offset, 0)
            # Past the end, the brokers have dropped records and will use their offsets again.
            self.starts[partition] = offset if first <= offset <= ends[partition] else first
            self._consumer.seek(partition, self.starts[partition])
        names = {key.partition(" ")[0] for key in offsets}
        for topic, role in self._roles.items():
            if topic in names and self._key(topic) not in offsets:
                self._note_gap(role, f"{topic} was deleted and made again, with any unarchived records")
            if expired[topic] and role != "rules":  # Compaction drops only repeats.
                self._note_gap(
                    role, f"{expired[topic]:,} records of {topic} expired before they were archived"
                )

    def _note_gap(self, role: str, text: str) -> None:
        self.gaps.append(Gap(time.time(), role, text))

    def _key(self, topic: str) -> str:
        """A topic that was made again has a new id, so it is read from its start."""
        return f"{topic} {self._ids[topic]}"

    def _ends(self) -> dict[TopicPartition, int]:
        return dict(self._consumer.end_offsets(self._partitions, timeout_ms=10_000))

    def _behind(self, ends: dict[TopicPartition, int]) -> int:
        return sum(max(end - self._position(partition), 0) for partition, end in ends.items())

    def _position(self, partition: TopicPartition) -> int:
        position: int | None = self._consumer.position(partition, timeout_ms=10_000)
        if position is None:
            raise KafkaTimeoutError(f"{partition.topic} partition {partition.partition} has no leader")
        return position

    def _skip(self, record: Any, error: InputError) -> None:
        place = f"{record.topic} partition {record.partition} offset {record.offset}"
        if not isinstance(error, wire.Foreign):
            raise InputError(f"{place} {error}")
        if not self.skipped[self._roles[record.topic]]:
            log.warning("%s is not a Tickerfeed record, and is skipped", place)
        self.skipped[self._roles[record.topic]] += 1
