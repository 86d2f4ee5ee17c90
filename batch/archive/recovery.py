"""The history from which Redis is repaired: the archive, and the rules and stories that the topics hold."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import islice
from typing import Any

from kafka import KafkaProducer

from batch.archive.archive import Archive, Offsets
from batch.archive.gaps import lacks_activity
from batch.archive.reader import KafkaAccess, TopicReader
from batch.archive.tables import ACTIVITY_TABLES, ARTICLES
from models.events import wire
from models.events.types import Activity, Article, News, Rule
from models.news.linking.linker import Linker

LOT = 500  # Stories.


class Recovery:
    def __init__(self, archive: Archive, cluster: KafkaAccess, load_linker: Callable[[], Linker]) -> None:
        self._archive, self._cluster, self._linker = archive, cluster, cache(load_linker)
        # Taken before any row is read, so that a running archiver can cause an overlap but no gap.
        self._offsets = archive.offsets()
        self.has_gaps = lacks_activity(archive.folder)
        self.offsets = {
            (topic.rpartition(" ")[2], partition): offset  # The topic's id follows its name.
            for topic, partitions in self._offsets.items()
            for partition, offset in partitions.items()
        }

    def rules(self) -> list[Rule]:
        return [*self._archive.rules(), *self._topic("rules", self._offsets)]

    def activity(self) -> Iterator[tuple[float, Sequence[Activity]]]:
        for table in ACTIVITY_TABLES.values():
            yield from self._archive.stream(table)

    def news(self) -> Iterator[Sequence[News]]:
        for _, stories in self._archive.stream(ARTICLES, LOT):
            yield stories

    def link(self, news: Sequence[News]) -> list[Article]:
        return self._linker().link(news) if news else []

    def articles(self) -> Iterator[Sequence[Article]]:
        articles = self._topic("articles", {})
        while lot := list(islice(articles, LOT)):
            yield lot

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
        records += [("articles", each.id.encode(), wire.encode(each)) for each in self.link(lost)]
        with closing(KafkaProducer(**self._cluster.client_options(), acks="all", linger_ms=20)) as producer:
            for sent in [
                producer.send(self._cluster.topic(role), value, key) for role, key, value in records
            ]:
                sent.get()
        return len(records)

    def _topic(self, role: str, offsets: Offsets) -> Iterator[Any]:
        with closing(TopicReader(self._cluster, offsets, [role])) as reader:
            yield from reader.drain()
