"""Producers' records come in here: each becomes events or a dead letter."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
from aiokafka import ConsumerRecord
from aiokafka.errors import MessageSizeTooLargeError

from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import EVENT_KINDS, NEWS
from models.events.records import MAX_RECORD_BYTES
from models.events.settings import EventSettings
from models.registry.model import Model
from streams.clients import Clients
from streams.kafka.faust_app import Batch
from streams.kafka.topics import MAX_INPUT_BYTES, PLACE_HEADER
from streams.runtime import metrics
from streams.schema_registry.frames import ABOVE_FRAMES

log = logging.getLogger(__name__)

SHORT_VALUE_BYTES = 700_000  # In base64, still under Kafka's default limit.
LOG_SECONDS = 10.0


class DeadLetter(msgspec.Struct):
    """A record of the `dead-letters` topic."""

    topic: str
    partition: int
    offset: int
    error: str
    value: bytes  # In base64.
    truncated: bool
    place: str  # The record's identity, which `redrive` sends along so that it counts once.
    timestamp: int  # Kafka's, in milliseconds.


class Refusal(NamedTuple):
    record: ConsumerRecord
    value: bytes  # With its schema's id, even if that came in a header, which `redrive` does not send.
    place: str
    error: str


class RecordDecoder:
    """Each agent has its own. `model` gives the live model, whose master tells a bare code's market."""

    def __init__(self, clients: Clients, settings: EventSettings, model: Callable[[], Model]) -> None:
        self._model = model
        self._schemas = clients.schemas
        self._producer = clients.producer()
        self._roles = {clients.cluster.topic(kind.name): kind.name for kind in EVENT_KINDS}
        self._decoder = decoder = Decoder(settings)
        self._decode = {clients.cluster.topic(kind.name): decoder.of(kind) for kind in EVENT_KINDS}
        self._quiet_until = 0.0

    async def events(
        self, batch: Batch, admit: Callable[[Any], None] | None = None
    ) -> tuple[list[Any], list[int]]:
        """The batch's events and their Kafka timestamps, once its dead letters are safe on their topic.

        `admit` is shown each event in turn, and refuses it by raising InputError.
        """
        await self._schemas.fetch_for(batch.records)
        events, stamps, refusals = self.decode(batch.records, batch.topic_id, admit)
        if refusals:
            await self._refuse(refusals)
        for topic, count in Counter(record.topic for record in batch.records).items():
            metrics.EVENTS.labels(self._roles[topic]).inc(count)
        return events, stamps

    def decode(
        self, records: Sequence[ConsumerRecord], topic_id: str, admit: Callable[[Any], None] | None = None
    ) -> tuple[list[Any], list[int], list[Refusal]]:
        """Blocks to fetch a framed record's schema, so on the event loop await `schemas.fetch_for` first."""
        events, stamps, refusals = [], [], []
        frames = self._schemas.frames
        self._decoder.listings = self._model().graph.master_listings
        for record in records:
            if record.value is None:
                continue  # A tombstone.
            place = f"{topic_id}:{record.partition}:{record.offset}"
            for name, value in record.headers:
                if name == PLACE_HEADER and value:
                    place = value[:200].decode(errors="replace")
            received = record.timestamp / 1000
            if self._roles[record.topic] == NEWS.name:
                # A correction often shares its original's millisecond, and then the later offset wins.
                received += record.offset % 1000 * 1e-6
            try:
                payload = record.value
                if (record.headers or payload < ABOVE_FRAMES) and len(payload) <= MAX_RECORD_BYTES:
                    payload = frames.as_json(record, keep_empty=self._roles[record.topic] == "positions")
                for event in self._decode[record.topic](payload, place, received):
                    if admit:
                        admit(event)
                    events.append(event)
                    stamps.append(record.timestamp)
            except InputError as error:
                refusals.append(Refusal(record, frames.whole_value(record), place, str(error)))
        return events, stamps, refusals

    async def _refuse(self, refusals: list[Refusal]) -> None:
        keys = [refusal.place.encode() for refusal in refusals]
        try:
            await self._producer.send(
                "dead_letters", keys, [_letter(one, MAX_INPUT_BYTES) for one in refusals]
            )
        except MessageSizeTooLargeError:
            # Someone else made the topic, with a lower limit. One big record must not stop the stream.
            await self._producer.send(
                "dead_letters", keys, [_letter(one, SHORT_VALUE_BYTES) for one in refusals]
            )
        for topic, count in Counter(refusal.record.topic for refusal in refusals).items():
            metrics.DEAD_LETTERS.labels(self._roles[topic]).inc(count)
        if time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + LOG_SECONDS
            record, *_, error = refusals[0]
            log.warning(
                "dead letter from %s[%d] at offset %d: %s",
                record.topic,
                record.partition,
                record.offset,
                error,
            )


def _letter(refusal: Refusal, limit: int) -> bytes:
    record = refusal.record
    letter = DeadLetter(
        record.topic,
        record.partition,
        record.offset,
        refusal.error,
        refusal.value[:limit],
        len(refusal.value) > limit,
        refusal.place,
        record.timestamp,
    )
    return msgspec.json.encode(letter)
