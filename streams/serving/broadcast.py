"""`articles` and `rules`, which every worker reads in full, outside the consumer group."""

import asyncio
import math
import time
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer

from models.events import wire
from models.events.keys import key_of
from models.events.types import Article, Rule
from streams.clients import Clients
from streams.kafka.consumer import decoded, reader, records_until
from streams.kafka.inspection import TopicDescription
from streams.serving.rule_recovery import InputDecoder, RuleBackup, recover_rules, rules_from_inputs
from streams.serving.state import ServingState

Offsets = dict[tuple[str, int], int]  # By topic id and partition, so a topic that is made again starts at 0.

ARTICLE_SLICE = 32
PRUNE_EVERY = 10_000
PROPAGATION_SECONDS = 60.0  # This long after a record was written, every running worker had read it.


class Backlog(NamedTuple):
    """What the topics held when the worker started, each item with the time that it was written."""

    articles: list[tuple[Article, float]]
    rules: list[tuple[Rule, float]]
    ends: Offsets


async def read_backlog(clients: Clients, decoder: InputDecoder, window_seconds: float) -> Backlog:
    """Reads the rules, and the articles that may be in the window, up to where the topics end now."""
    # First, so that a control which is copied to `rules` meanwhile is found in one place or the other.
    unrouted = await rules_from_inputs(clients, decoder, routed=False)
    rules_topic, articles_topic = await clients.topics.existing("rules", "articles")
    rules: list[tuple[Rule, float]] = []
    articles: list[tuple[Article, float]] = []
    prune_at = PRUNE_EVERY
    async with reader(clients.cluster, clients.kafka, fetch_max_wait_ms=20) as consumer:
        consumer.assign(partitions := rules_topic.all_partitions() + articles_topic.all_partitions())
        async for record in records_until(consumer, await consumer.end_offsets(partitions)):
            written = record.timestamp / 1000
            if record.topic == rules_topic.name:
                rules += [(rule, written) for rule in decoded(wire.decode_rule, [record])]
            else:
                articles += [(article, written) for article in decoded(wire.decode_article, [record])]
            if len(articles) == prune_at:
                articles = _recent(articles, window_seconds)
                prune_at = 2 * len(articles) + PRUNE_EVERY
        ends = {
            (topic.id, partition.partition): await consumer.position(partition)
            for topic in (rules_topic, articles_topic)
            for partition in topic.all_partitions()
        }
    recovered = await recover_rules(clients, decoder, rules_topic.id, {rule for rule, _ in rules})
    rules += [(rule, math.inf) for rule in unrouted | recovered]
    return Backlog(_recent(articles, window_seconds), rules, ends)


def _recent(articles: list[tuple[Article, float]], window_seconds: float) -> list[tuple[Article, float]]:
    """Every version of the stories that have one in the window. The topic holds many windows."""
    newest = min(max((article.published_at for article, _ in articles), default=0.0), time.time())
    ids = {article.id for article, _ in articles if article.published_at >= newest - window_seconds}
    return [(article, written) for article, written in articles if article.id in ids]


def apply_backlog(serving: ServingState, backlog: Backlog) -> None:
    """Puts the rules in force. Feeds sent before a rule or a correction had reached everyone may be stale."""
    now = time.time()
    for rule, written in backlog.rules:
        serving.add_rule(rule, min(written + PROPAGATION_SECONDS, now))
    first_version: dict[str, float] = {}
    for article, written in backlog.articles:
        if first_version.setdefault(article.id, article.updated_at) != article.updated_at:
            serving.withdrawals.corrected([key_of(article.id)], min(written + PROPAGATION_SECONDS, now))


async def follow(clients: Clients, serving: ServingState, offsets: Offsets) -> None:
    """Keeps the engine up to date from `offsets` on, also when a topic grows or is made again."""
    await _Follower(clients, serving, offsets).run()


class _Follower:
    def __init__(self, clients: Clients, serving: ServingState, offsets: Offsets) -> None:
        self._clients, self._serving, self._offsets = clients, serving, offsets
        self._backup = RuleBackup(clients, serving)

    async def run(self) -> None:
        await asyncio.gather(self._follow(), self._backup.run())

    async def _follow(self) -> None:
        async with reader(self._clients.cluster, self._clients.kafka) as consumer:
            topics: dict[str, TopicDescription] = {}
            while True:
                described = self._clients.topics.topics
                latest = topics | {
                    role: described[role] for role in ("rules", "articles") if role in described
                }
                if _layout(latest) != _layout(topics):
                    self._assign(consumer, topics := latest)
                await self._read(consumer, topics)

    def _assign(self, consumer: AIOKafkaConsumer, topics: dict[str, TopicDescription]) -> None:
        ids = {partition: topic.id for topic in topics.values() for partition in topic.all_partitions()}
        consumer.assign(list(ids))
        for partition, topic_id in ids.items():
            consumer.seek(partition, self._offsets.get((topic_id, partition.partition), 0))

    async def _read(self, consumer: AIOKafkaConsumer, topics: dict[str, TopicDescription]) -> None:
        fetched = await consumer.getmany(timeout_ms=500)
        for role in ("rules", "articles"):  # A retraction is in force before its story arrives.
            for partition in fetched.keys() & (topics[role].all_partitions() if role in topics else ()):
                records = fetched[partition]
                if role == "rules":
                    self._serving.add_rules(rules := decoded(wire.decode_rule, records))
                    self._backup.note(rules)
                else:
                    async for part in self._clients.throttle.slices(records, ARTICLE_SLICE):
                        self._serving.add_articles(decoded(wire.decode_article, part))
                self._offsets[topics[role].id, partition.partition] = records[-1].offset + 1


def _layout(topics: dict[str, TopicDescription]) -> set[tuple[str, str, int]]:
    return {(topic.name, topic.id, topic.partitions) for topic in topics.values()}
