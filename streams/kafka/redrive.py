"""Sends dead letters back to the topics they came from."""

import logging
from collections import Counter
from contextlib import closing

import msgspec
from kafka import KafkaProducer
from kafka.producer.future import FutureRecordMetadata

from streams.kafka.cluster import Cluster
from streams.kafka.reading import topic_reader, up_to_now
from streams.kafka.settings import INPUTS
from streams.kafka.topics import MAX_OUTPUT_BYTES, PLACE_HEADER

MOST_UNCONFIRMED = 10_000  # The most records held in memory while the broker has yet to confirm them.

log = logging.getLogger(__name__)


class _StoredDeadLetter(msgspec.Struct):
    topic: str
    value: bytes
    place: str
    timestamp: int
    truncated: bool = False


def redrive_letters(cluster: Cluster, *, from_start: bool = False) -> dict[str, int]:
    """Sends the letters that no earlier run sent, and counts them. One that is still bad comes back.

    Each goes with its first place and time, so that it is the same event however often it is sent.
    """
    inputs = {cluster.topic(role) for role in INPUTS}
    counts = Counter(sent=0, skipped=0)
    with (
        topic_reader(cluster, cluster.topic("dead_letters"), cluster.group("redrive")) as consumer,
        closing(
            KafkaProducer(**cluster.client_options(), max_request_size=MAX_OUTPUT_BYTES, linger_ms=20)
        ) as producer,
    ):
        if from_start:
            consumer.seek_to_beginning()
        sends = []
        for record in up_to_now(consumer):
            try:
                letter = _read(record.value or b"", inputs)
            except ValueError as error:
                log.warning("Skipped the dead letter at offset %d: %s", record.offset, error)
                counts["skipped"] += 1
                continue
            headers = [(PLACE_HEADER, letter.place.encode())]
            sends.append(
                producer.send(letter.topic, letter.value, headers=headers, timestamp_ms=letter.timestamp)
            )
            counts["sent"] += 1
            if len(sends) == MOST_UNCONFIRMED:
                _confirm(sends)
        _confirm(sends)
        consumer.commit()
    return dict(counts)


def _read(value: bytes, inputs: set[str]) -> _StoredDeadLetter:
    try:
        letter = msgspec.json.decode(value, type=_StoredDeadLetter)
    except msgspec.DecodeError as error:
        raise ValueError(f"it cannot be read ({error})") from None
    if letter.topic not in inputs:
        raise ValueError("it did not come from one of the input topics")
    if letter.truncated:
        raise ValueError("it holds only the start of an oversized record")
    return letter


def _confirm(sends: list[FutureRecordMetadata]) -> None:
    while sends:
        sends.pop().get()
