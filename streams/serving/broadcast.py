"""`articles` and `rules`, which every worker reads in full, outside the consumer group."""

import logging
import time
from collections.abc import AsyncIterator, Callable, Iterable
from typing import NamedTuple, TypeVar

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from models.errors import InputError
from models.events import wire
from models.events.keys import key_of
from models.events.types import Article, Control, Retraction
from models.users.controls import Rule, rule_of
from streams.clients import Clients
from streams.ingest.decoding import RecordDecoder
from streams.kafka.cluster import Cluster
from streams.kafka.consumer import reader
from streams.serving.state import ServingState

log = logging.getLogger(__name__)

Payload = TypeVar("Payload")
Offsets = dict[TopicPartition, int]

ARTICLE_TURN = 32
PRUNE_EVERY = 10_000
TRAVEL_SECONDS = 60.0  # This long after a record was written, every running worker had read it.


class Backlog(NamedTuple):
    """What the topics held when the worker started, each item with the time that it was written."""

    articles: list[tuple[Article, float]]
    rules: list[tuple[Rule, float]]
    ends: Offsets


async def read_past(clients: Clients, decoder: RecordDecoder, window_seconds: float) -> Backlog:
    """Reads the rules, and the articles that may be in the window, up to where the topics end now."""
    cluster = clients.cluster
    # First, so that a control which is copied to `rules` meanwhile is found in one place or the other.
    rules = await _unrouted_rules(clients, decoder)
    articles: list[tuple[Article, float]] = []
    prune_at = PRUNE_EVERY
    async with reader(cluster, clients.kafka, fetch_max_wait_ms=20) as consumer:
        partitions = await _partitions(consumer, cluster, "articles", "rules")
        consumer.assign(partitions)
        async for record in _records_until(consumer, await consumer.end_offsets(partitions)):
            written = record.timestamp / 1000
            if record.topic == cluster.topic("rules"):
                rules += [(rule, written) for rule in decoded(wire.decode_rule, [record])]
            else:
                articles += [(article, written) for article in decoded(wire.decode_article, [record])]
            if len(articles) == prune_at:
                articles = _recent(articles, window_seconds)
                prune_at = 2 * len(articles) + PRUNE_EVERY
        ends = {partition: await consumer.position(partition) for partition in partitions}
    return Backlog(_recent(articles, window_seconds), rules, ends)


def _recent(articles: list[tuple[Article, float]], window_seconds: float) -> list[tuple[Article, float]]:
    """Every version of the stories that have one in the window. The topic holds many windows."""
    newest = min(max((article.published_at for article, _ in articles), default=0.0), time.time())
    ids = {article.id for article, _ in articles if article.published_at >= newest - window_seconds}
    return [(article, written) for article, written in articles if article.id in ids]


def recall(serving: ServingState, past: Backlog) -> None:
    """Puts the rules in force. Feeds sent before a rule or a correction had reached everyone may be stale."""
    now = time.time()
    for rule, written in past.rules:
        serving.add_rule(rule, min(written + TRAVEL_SECONDS, now))
    first_version: dict[str, float] = {}
    for article, written in past.articles:
        if first_version.setdefault(article.id, article.updated_at) != article.updated_at:
            serving.withdrawals.corrected([key_of(article.id)], min(written + TRAVEL_SECONDS, now))


async def follow(clients: Clients, serving: ServingState, offsets: Offsets) -> None:
    """Keeps the engine up to date from `offsets` on."""
    rules_topic = clients.cluster.topic("rules")
    async with reader(clients.cluster, clients.kafka) as consumer:
        consumer.assign(list(offsets))
        for partition, offset in offsets.items():
            consumer.seek(partition, offset)
        while True:
            fetched = await consumer.getmany(timeout_ms=60_000)
            for partition in sorted(fetched, key=lambda partition: partition.topic != rules_topic):
                records = fetched[partition]
                if partition.topic == rules_topic:
                    serving.add_rules(decoded(wire.decode_rule, records))
                else:
                    async for turn in clients.throttle.slices(records, ARTICLE_TURN):
                        serving.add_articles(decoded(wire.decode_article, turn))


async def _unrouted_rules(clients: Clients, decoder: RecordDecoder) -> list[tuple[Rule, float]]:
    """Controls and retractions that no agent has handled yet, such as those sent while all were down."""
    rules, cluster = [], clients.cluster
    async with reader(
        cluster, clients.kafka, group_id=cluster.group("workers"), fetch_max_wait_ms=20
    ) as consumer:
        partitions = await _partitions(consumer, cluster, "controls", "news")
        consumer.assign(partitions)  # Starts from the group's offsets, without joining it.
        async for record in _records_until(consumer, await consumer.end_offsets(partitions)):
            for event in decoder.decode([record])[0]:
                if isinstance(event, Control | Retraction):
                    rules.append((rule_of(event), float("inf")))
    return rules


async def _partitions(consumer: AIOKafkaConsumer, cluster: Cluster, *roles: str) -> list[TopicPartition]:
    return [
        TopicPartition(topic, number)
        for topic in map(cluster.topic, roles)
        for number in await consumer._client._wait_on_metadata(topic)  # The public call does not wait.
    ]


async def _records_until(consumer: AIOKafkaConsumer, ends: Offsets) -> AsyncIterator[ConsumerRecord]:
    while behind := [
        partition for partition, end in ends.items() if await consumer.position(partition) < end
    ]:
        consumer.pause(*(ends.keys() - set(behind)))
        for records in (await consumer.getmany(timeout_ms=100)).values():
            for record in records:
                if record.value is not None:
                    yield record


def decoded(decode: Callable[[bytes], Payload], records: Iterable[ConsumerRecord]) -> list[Payload]:
    """Skips tombstones and what another program wrote, and refuses what a newer release did."""
    payloads, skipped = [], ""
    for record in records:
        try:
            if record.value is not None:
                payloads.append(decode(record.value))
        except InputError as error:
            place = f"{record.topic}[{record.partition}] at offset {record.offset}"
            if not isinstance(error, wire.Foreign):
                raise InputError(f"{place} {error}") from None
            skipped = place
    if skipped:
        log.warning("%s is not a Tickerfeed record, and is skipped", skipped)
    return payloads
