"""Refilling the `rules` topic when it has lost rules, so that no control lapses.

A running worker has every rule in memory. A starting one finds them in the copy in Redis, in the archive
and, for the newest, in the `controls` and `news` topics.
"""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Protocol

from aiokafka import ConsumerRecord, TopicPartition

from models.errors import InputError
from models.events import wire
from models.events.rules import rule_of
from models.events.types import Control, Retraction, Rule
from models.storage.errors import StorageUnavailable
from streams.clients import Clients
from streams.kafka.consumer import decoded, reader, records_until
from streams.kafka.producer import BatchProducer
from streams.runtime import metrics
from streams.runtime.outages import Dependency
from streams.serving.state import ServingState

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
ARCHIVE_SECONDS = 60.0


class InputDecoder(Protocol):
    def decode(self, records: Sequence[ConsumerRecord], topic_id: str) -> tuple[list[Any], object, object]:
        """The first item is the events in producers' records."""


async def rules_from_inputs(clients: Clients, decoder: InputDecoder, *, routed: bool) -> set[Rule]:
    """The controls and retractions that agents have copied to `rules`, or else those still waiting."""
    topics, committed = await clients.topics.existing("controls", "news"), await clients.topics.committed()
    partitions = [one for topic in topics for one in topic.all_partitions()]
    starts = {one: committed.get(one, 0) for one in partitions}
    ids, rules = {topic.name: topic.id for topic in topics}, set()
    async with reader(clients.cluster, clients.kafka, fetch_max_wait_ms=20) as consumer:
        consumer.assign(partitions)
        ends = starts if routed else await consumer.end_offsets(partitions)
        for partition, start in starts.items():
            consumer.seek(partition, 0 if routed else start)
        async for record in records_until(consumer, ends):
            if record.offset < ends[TopicPartition(record.topic, record.partition)]:
                await clients.schemas.fetch_for([record])
                events, *_ = decoder.decode([record], ids[record.topic])
                rules |= {rule_of(event) for event in events if isinstance(event, Control | Retraction)}
    return rules


async def recover_rules(
    clients: Clients, decoder: InputDecoder, topic_id: str, on_topic: set[Rule]
) -> set[Rule]:
    """For a starting worker: the rules that are not in `on_topic`. The topic has them when this returns."""
    copied_from = await clients.redis.retry(clients.rules.topic_id)
    copy = await clients.redis.retry(clients.rules.read)
    known = copy | on_topic
    if copied_from != topic_id:
        storage = Dependency("s3", lambda error: isinstance(error, StorageUnavailable))
        known |= await storage.retry(partial(_archived_rules, clients, required=not known))
        # Either copy may be a few seconds behind.
        if copied_from is not None or not on_topic or known - on_topic:
            known |= await rules_from_inputs(clients, decoder, routed=True)
    if missing := known - on_topic:
        # Read again, as a rule may have reached the topic and the copies since the caller read it.
        await _refill_topic(clients, known, copy)
    else:
        await _save_copy(clients, known - copy, topic_id)
    return missing


class RuleBackup:
    """Keeps the copy in Redis whole, and refills the topic from memory when it is made again."""

    def __init__(self, clients: Clients, serving: ServingState) -> None:
        self._clients, self._serving = clients, serving
        self._topic_id = clients.topics.ids[clients.cluster.topic("rules")]
        self._unsaved: list[Rule] = []

    def note(self, rules: Iterable[Rule]) -> None:
        self._unsaved += rules

    async def run(self) -> None:
        clients, saved = self._clients, 0
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if topic := clients.topics.topics.get("rules"):
                copied_from = await clients.redis.retry(clients.rules.topic_id)
                shrunk = await clients.redis.retry(clients.rules.count) < saved
                if shrunk or not topic.id == self._topic_id == copied_from:
                    copy = await clients.redis.retry(clients.rules.read)
                    self._serving.add_rules(copy)
                    await _refill_topic(clients, {*self._serving.controls, *copy}, copy)
                    self._topic_id = topic.id
            unsaved, self._unsaved = self._unsaved, []
            await clients.redis.retry(partial(clients.rules.add, unsaved))
            saved = await clients.redis.retry(clients.rules.count)


async def _refill_topic(clients: Clients, known: set[Rule], copy: set[Rule]) -> None:
    """Gives the topic, and then the copy in Redis, the rules that they lack."""
    topic_id, on_topic = await clients.kafka.retry(partial(_read_topic, clients))
    if lost := list(known - on_topic):
        producer = BatchProducer(clients.cluster, clients.kafka)
        await producer.send("rules", list(map(wire.rule_key, lost)), list(map(wire.encode, lost)))
        await producer.close()
        metrics.RULES_RESTORED.inc(len(lost))
        log.error("%s had lost %d rules, which are on it again", clients.cluster.topic("rules"), len(lost))
    await _save_copy(clients, (known | on_topic) - copy, topic_id)


async def _save_copy(clients: Clients, rules: set[Rule], topic_id: str) -> None:
    await clients.redis.retry(partial(clients.rules.add, rules))
    await clients.redis.retry(partial(clients.rules.save_topic_id, topic_id))


async def _read_topic(clients: Clients) -> tuple[str, set[Rule]]:
    (topic,) = await clients.topics.existing("rules")
    async with reader(clients.cluster, clients.kafka, fetch_max_wait_ms=20) as consumer:
        consumer.assign(partitions := topic.all_partitions())
        records = [one async for one in records_until(consumer, await consumer.end_offsets(partitions))]
    return topic.id, set(decoded(wire.decode_rule, records))


async def _archived_rules(clients: Clients, *, required: bool) -> set[Rule]:
    def read() -> list[Rule]:
        archive = clients.open_archive()
        return archive.rules() if archive else []

    try:
        return set(await asyncio.wait_for(asyncio.to_thread(read), None if required else ARCHIVE_SECONDS))
    except (InputError, OSError) as error:
        if required and isinstance(error, StorageUnavailable):
            raise
        if required:
            raise InputError(f"only the archive can say which controls are in force, but {error}") from error
        log.warning("the rules were not checked against the archive: %r", error)
        return set()
