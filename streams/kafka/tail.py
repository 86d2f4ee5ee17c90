"""A topic's records as lines that are safe to print."""

import heapq
import json
import logging
import re
from collections.abc import Iterable, Iterator

from kafka import KafkaConsumer
from kafka.consumer.fetcher import ConsumerRecord

from models.errors import InputError
from streams.kafka.cluster import Cluster
from streams.kafka.reading import topic_reader, up_to_now
from streams.schema_registry.frames import FrameReader

log = logging.getLogger(__name__)

# Control characters and direction overrides: what a producer's text could drive a terminal with.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def tail_lines(
    cluster: Cluster,
    topic: str,
    *,
    last: int | None,
    key: str | None,
    follow: bool,
    frames: FrameReader | None = None,
) -> Iterator[str]:
    """The `last` records, or all of them, and then new ones if `follow`. With `key`, only its records."""

    def wanted(records: Iterable[ConsumerRecord]) -> Iterable[ConsumerRecord]:
        return records if key is None else (record for record in records if record.key == key.encode())

    def line(record: ConsumerRecord) -> str:
        value = record.value
        if frames and value is not None:
            try:
                value = frames.as_json(record)
            except InputError as error:
                log.warning("%s[%d] at offset %d: %s", topic, record.partition, record.offset, error)
        return as_line(record.key, value)

    with topic_reader(cluster, topic) as consumer:
        if last is not None and key is None:
            _seek_back(consumer, last)
        past = wanted(up_to_now(consumer))
        yield from map(line, past if last is None else _latest(past, last))
        if follow:
            yield from map(line, wanted(consumer))


def as_line(key: bytes | None, value: bytes | None) -> str:
    """JSON stays the same JSON. A tombstone is shown as its key with a null value."""
    if value is None:
        return json.dumps({"key": key and key.decode(errors="replace"), "value": None})
    text = re.sub(r"[\t\r\n]+", " ", value.decode(errors="backslashreplace"))
    return UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _seek_back(consumer: KafkaConsumer, count: int) -> None:
    partitions = list(consumer.assignment())
    starts = consumer.beginning_offsets(partitions)
    for partition, end in consumer.end_offsets(partitions).items():
        # Twice as far, because a transaction's marker takes up an offset too.
        consumer.seek(partition, max(starts[partition], end - 2 * count))


def _latest(records: Iterable[ConsumerRecord], count: int) -> list[ConsumerRecord]:
    return heapq.nlargest(count, records, key=lambda record: (record.timestamp, record.offset))[::-1]
