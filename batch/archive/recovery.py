"""All of history, for `rebuild`: the archive, and then what the topics hold beyond it."""

import heapq
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from operator import attrgetter
from typing import Any

from kafka import KafkaProducer

from batch.archive.archive import Archive, Offsets
from batch.archive.reader import Cluster, TopicReader
from batch.archive.tables import ACTIVITY_TABLES, ARTICLES
from models.events import wire
from models.events.types import Activity, Article
from models.news.linking.linker import Linker
from models.users.controls import Rule


class Recovery:
    def __init__(self, archive: Archive, cluster: Cluster, linker: Linker) -> None:
        self._archive = archive
        self._cluster = cluster
        self._linker = linker
        # Taken before any row is read, so that a running archiver can cause an overlap but no gap.
        self._offsets = archive.offsets()

    def rules(self) -> list[Rule]:
        return [*self._archive.rules(), *self._topic("rules", self._offsets)]

    def articles(self) -> Iterator[Article]:
        archived = self._archive.stream(ARTICLES)
        while news := list(islice(archived, 2000)):
            yield from self._linker.link(news)
        yield from self._topic("articles", self._offsets)

    def activity(self) -> Iterator[Activity]:
        """Roughly in time order, and with repeats."""
        archived: list[Iterator[Activity]] = list(map(self._archive.stream, ACTIVITY_TABLES.values()))
        yield from heapq.merge(*archived, key=attrgetter("at"))
        yield from self._topic("activity", self._offsets)
        yield from self._topic("overflow", self._offsets)

    def refill_topics(self, window: float) -> int:
        """Send again the rules and live articles that Kafka has lost: workers read those from there.

        Returns how many records that took.
        """
        rules = set(self._topic("rules", {}))
        versions = {(article.id, article.updated_at) for article in self._topic("articles", {})}
        lost = [story for story in self._archive.news(window) if (story.id, story.updated_at) not in versions]
        records = [
            ("rules", wire.rule_key(rule), wire.encode(rule))
            for rule in self._archive.rules()
            if rule not in rules
        ]
        records += [("articles", each.id.encode(), wire.encode(each)) for each in self._linker.link(lost)]
        with closing(KafkaProducer(**self._cluster.client_options(), acks="all", linger_ms=20)) as producer:
            for sent in [
                producer.send(self._cluster.topic(role), value, key) for role, key, value in records
            ]:
                sent.get()
        return len(records)

    def _topic(self, role: str, offsets: Offsets) -> Iterator[Any]:
        with closing(TopicReader(self._cluster, offsets, [role])) as reader:
            yield from reader.drain()
