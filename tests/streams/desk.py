"""A producer and a consumer that stay connected, for tests that talk to a worker many times."""

import json
import time
import uuid
from collections import defaultdict

from kafka import KafkaConsumer, TopicPartition

from models.registry.registry import Registry
from tests.harness import wait_until


def ids(feed):
    return [item["article_id"] for item in feed["items"]]


class Desk:
    def __init__(self, site):
        self.site, self.cluster = site, site.cluster
        self.registry = Registry(site.home / "models")
        self._producer = site.producer(linger_ms=2)
        self._consumer = KafkaConsumer(
            **self.cluster.client_options(),
            auto_offset_reset="earliest",
            fetch_max_wait_ms=50,
            max_poll_records=10_000,
        )
        topics = map(self.cluster.topic, ("recommendations", "alerts", "recalls", "dead_letters"))
        self._consumer.assign(
            [TopicPartition(topic, n) for topic in topics for n in self._consumer.partitions_for_topic(topic)]
        )
        self._read = defaultdict(lambda: defaultdict(list))

    def close(self):
        self._producer.close()
        self._consumer.close()

    def send(self, role, *events, **options):
        for event in events:
            value = json.dumps(event).encode() if isinstance(event, dict) else event
            self._producer.send(self.cluster.topic(role), value, **options)
        self._producer.flush()

    def news(self, id_, title, age=0, **fields):
        self.send("news", {"id": id_, "title": title, "published_at": time.time() - age, **fields})

    def trade(self, user, symbol, side="buy", **fields):
        self.send("trades", {"user_id": user, "symbol": symbol, "side": side, "at": time.time(), **fields})

    def click(self, user, article, **fields):
        self.send("clicks", {"user_id": user, "article_id": article, "at": time.time(), **fields})

    def control(self, action, **fields):
        self.send("controls", {"action": action, **fields})

    def read(self, role):
        """Key to values so far, with None for a tombstone."""
        consumer, topic = self._consumer, self.cluster.topic(role)
        ends = consumer.end_offsets(
            [partition for partition in consumer.assignment() if partition.topic == topic]
        )
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for partition, records in consumer.poll(100).items():
                for record in records:
                    value = record.value and json.loads(record.value)
                    self._read[partition.topic][record.key.decode()].append(value)
        return self._read[topic]

    def feeds(self, user):
        return self.read("recommendations")[user]

    def alerts(self, user):
        return self.read("alerts")[user]

    def letters(self):
        return [letter for letters in self.read("dead_letters").values() for letter in letters]

    def feed(self, user, condition=lambda feed: True):
        """Waits until the user's last feed meets the condition."""

        def last():
            feed = (self.feeds(user) or [None])[-1]
            return feed if feed and condition(feed) else None

        return wait_until(last, f"a feed for {user}")

    def buyer(self, symbol):
        """A new user, whose purchase the worker has handled."""
        user = f"{symbol}-{uuid.uuid4().hex[:6]}"
        self.trade(user, symbol)
        self.feed(user)
        return user

    def drain(self, *roles):
        """Waits until the workers have committed all that the topics hold, one topic after another."""
        for topic in map(self.cluster.topic, (*roles, "overflow", "activity")):
            partitions = [TopicPartition(topic, n) for n in self._consumer.partitions_for_topic(topic)]
            ends = self._consumer.end_offsets(partitions)
            group = KafkaConsumer(
                **self.cluster.client_options(),
                group_id=self.cluster.group("workers"),
                enable_auto_commit=False,
            )
            for partition, end in ends.items():
                wait_until(lambda: (group.committed(partition) or 0) >= end, f"a commit on {topic}")  # noqa: B023
            group.close()
