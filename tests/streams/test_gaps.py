"""Topics are deleted, grown and expired under a real worker. It shows, and what still exists is kept."""

import json
import signal
import time
from contextlib import closing, contextmanager

import pytest
from kafka import TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from redis import Redis

from batch.archive.archive import Archive
from batch.archive.tables import TRADES
from models.events import wire
from models.events.types import Rule
from models.registry.registry import Registry
from tests.cluster.events import article_ids, counts, profiles_of, story, trade
from tests.harness import wait_until
from tickerfeed.gap_checks import check_gaps


class Scene:
    """One worker at a time, with a session long enough for it to be paused and keep its partitions."""

    def __init__(self, site):
        self.site, self.cluster = site, site.cluster
        self.start()

    def start(self):
        self.worker = self.site.start("worker", TICKERFEED_WORKER__SESSION_SECONDS="30")
        return self.worker.ready()

    def stop(self):
        assert self.worker.stop() == 0, self.worker.log

    @contextmanager
    def paused(self):
        self.worker.send_signal(signal.SIGSTOP)
        yield
        self.worker.send_signal(signal.SIGCONT)

    def until(self, condition, what):
        return self.worker.wait_until(condition, what)

    def feed(self, user):
        return self.until(lambda: self.worker.json(f"/v1/users/{user}/feed"), "a feed")

    def shown(self, user="anyone"):
        return set(article_ids(self.feed(user)))

    def send_to(self, role, partition, *values):
        topic = self.cluster.topic(role)
        with closing(self.site.producer(linger_ms=5)) as producer:
            encoded = [one if isinstance(one, bytes) else json.dumps(one).encode() for one in values]
            for sent in [producer.send(topic, one, key=one, partition=partition) for one in encoded]:
                sent.get()

    def delete(self, role):
        with self.cluster.admin() as admin:
            admin.delete_topics([self.cluster.topic(role)])
            wait_until(lambda: self.cluster.topic(role) not in admin.list_topics(), "the deletion")

    def expire(self, role):
        with self.cluster.admin() as admin:
            (topic,) = admin.describe_topics([self.cluster.topic(role)])
            partitions = [TopicPartition(topic["name"], number) for number in range(len(topic["partitions"]))]
            ends = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
            admin.delete_records({partition: end.offset for partition, end in ends.items()})

    def rules(self):
        return {(rule.kind, rule.subject) for rule in map(wire.decode_rule, self.values("rules"))}

    def values(self, role):
        return [record.value for record in self.site.records(role)]

    def findings(self, verdict):
        return "\n".join(one.text for one in check_gaps(self.site.settings) if one.verdict == verdict)


@pytest.fixture(scope="module")
def scene(module_site, model):
    module_site.configure("[feed]\nsize = 20\n")
    Registry(module_site.home / "models").publish(model)
    return Scene(module_site)


def test_partitions_added_to_rules_and_articles_are_read(scene):
    scene.site.send("news", [story("pulled", "Apple is sued")])
    scene.until(lambda: "pulled" in scene.shown(), "the story")
    assert not scene.findings("warning") and not scene.findings("FAILED")
    with scene.cluster.admin() as admin:
        admin.create_partitions({scene.cluster.topic(role): 3 for role in ("rules", "articles")})
    (article,) = scene.values("articles")
    scene.send_to("articles", 2, article.replace(b"pulled", b"later").replace(b"is sued", b"opens a shop"))
    scene.send_to("rules", 2, wire.encode(Rule("retract", "pulled", time.time())))
    scene.until(lambda: scene.shown() == {"later"}, "the retraction and the new story")


@pytest.mark.parametrize("pause_seconds", [0, 2.5])
def test_an_input_topic_that_is_made_again_in_a_pause_is_read_whole_and_once(scene, pause_seconds):
    users = [f"u{pause_seconds}-{number}" for number in range(20)]

    def counted():
        return sum(one["events"]["trades"] for one in profiles_of(scene.worker, users).values() if one)

    scene.send_to("trades", 0, *(trade(user, "AAPL") for user in users * 30))
    scene.until(lambda: scene.worker.json("/readyz") and counted() == 600, "the first trades")
    with scene.paused():
        scene.delete("trades")
        scene.send_to("trades", 0, *(trade(user, "AAPL") for user in users * 150))
        time.sleep(pause_seconds)
    scene.until(lambda: scene.worker.json("/readyz") and counted() >= 3600, "the new topic's trades")
    scene.send_to("trades", 0, trade(f"last-{pause_seconds}", "AAPL"))
    scene.until(lambda: counts(scene.worker, f"last-{pause_seconds}") == (1, 0), "the last trade")
    assert counted() == 3600
    scene.until(lambda: scene.worker.metric("last_gap_timestamp_seconds", topic="trades"), "the metric")
    assert "trades was deleted and made again" in scene.worker.log
    assert "trades was deleted and made again" in scene.findings("warning")


def test_an_erasure_removes_the_feed_that_was_left_in_an_old_partition(scene):
    users = [f"mover-{number}" for number in range(12)]

    def compacted():
        last = {(one.partition, one.key.decode()): one.value for one in scene.site.records("recommendations")}
        return [place for place, value in last.items() if value and place[1] in users]

    def trade_until(condition):
        scene.site.send("trades", [trade(user, "MSFT") for user in users])
        return condition()

    scene.until(lambda: trade_until(lambda: len(compacted()) == len(users)), "the first feeds")
    with scene.cluster.admin() as admin:
        admin.create_partitions({scene.cluster.topic("recommendations"): 5})
    scene.until(lambda: time.sleep(1) or trade_until(lambda: len(compacted()) > len(users)), "users to move")
    scene.site.send("controls", [{"action": "erase", "user_id": user} for user in users])
    scene.until(lambda: not compacted(), "a tombstone after every feed")


def test_a_running_worker_refills_rules_and_articles(scene):
    scene.site.send("news", [story("barred", "Intel gains"), story("kept", "Nvidia raises its forecast")])
    scene.site.send("controls", [{"action": "restrict", "symbol": "INTC"}])
    scene.until(lambda: ("restrict", "INTC") in scene.rules() and "kept" in scene.shown(), "the restriction")
    scene.until(lambda: len({one[1]["id"] for one in scene.site.read("articles")}) >= 3, "the stories")
    scene.until(lambda: "barred" not in scene.shown(), "the restriction")
    rules, topic = scene.rules(), scene.cluster.topic("rules")
    with scene.paused(), scene.cluster.admin() as admin:
        scene.delete("articles")
        scene.delete("rules")
        # As a broker would that makes missing topics by itself.
        admin.create_topics({topic: {"num_partitions": 1}}, wait_for_metadata=True)
    scene.until(lambda: "stories to" in scene.worker.log and scene.rules() == rules, "the refill")
    assert {"barred", "kept"} <= {one[1]["id"] for one in scene.site.read("articles")}
    assert scene.worker.metric("rules_restored_total") == len(rules)
    with scene.cluster.admin() as admin:
        configs = admin.describe_configs([ConfigResource("topic", topic)])["topic"][topic]
    assert configs["cleanup.policy"]["value"] == "compact"
    scene.site.send("news", [story("next", "Oracle wins a contract")])
    scene.until(lambda: "next" in scene.shown(), "a story on the new topic")


def test_what_went_while_no_worker_ran_is_restored_or_reported(scene):
    """The rules come back from Redis alone, as `controls` has expired and there is no archive."""
    site = scene.site
    site.send("news", [story("barred-2", "Boeing loses an order")])
    site.send("trades", [trade("shy", "NVDA")])
    site.send("controls", [{"action": "restrict", "symbol": "BA"}, {"action": "opt_out", "user_id": "shy"}])
    with Redis.from_url(site.settings.redis) as redis:
        key = f"{site.settings.prefix}tickerfeed:rules"
        scene.until(lambda: b"opt_out" in b"".join(redis.smembers(key)), "the copy of the rules")
    scene.until(lambda: counts(scene.worker, "shy") == (1, 0), "the trade")
    rules = scene.rules()
    scene.stop()
    site.send("trades", [trade("unlucky", "AAPL")] * 25)
    for role in ("trades", "controls"):
        scene.expire(role)
    scene.delete("rules")
    site.send("trades", [trade("lucky", "AAPL")] * 5)
    failed = site.run("doctor", status=1).stdout
    assert f"25 records of {scene.cluster.topic('trades')} expired" in failed
    assert f"has lost {len(rules)} rules" in failed

    scene.start()
    assert "barred-2" not in scene.shown()
    assert scene.feed("shy")["items"] and "You hold" not in json.dumps(scene.feed("shy"))
    assert scene.rules() == rules
    scene.until(lambda: counts(scene.worker, "lucky") == (5, 0), "the trades that were left")
    scene.until(lambda: "25 records of" in scene.findings("warning"), "the report")
    assert scene.worker.log.count("expired before") == 1
    wait_until(lambda: not scene.findings("FAILED"), "a clean report")


def test_with_redis_wiped_too_the_rules_come_from_the_archive_and_the_controls_topic(scene):
    site = scene.site
    site.send("news", [story("old-rule", "Tesla cuts prices"), story("new-rule", "Netflix adds viewers")])
    site.send("controls", [{"action": "restrict", "symbol": "NFLX"}])
    scene.until(lambda: "old-rule" in scene.shown() and ("restrict", "NFLX") in scene.rules(), "the news")
    scene.stop()
    Archive(site.home / "archive").append([Rule("restrict", "TSLA", 1.0)], {})
    scene.delete("rules")
    with Redis.from_url(site.settings.redis) as redis:
        redis.unlink(*redis.scan_iter(f"{site.settings.prefix}*", count=10_000))
    scene.start()
    assert scene.shown() and not {"old-rule", "new-rule"} & scene.shown()
    assert {("restrict", "TSLA"), ("restrict", "NFLX")} <= scene.rules()


def test_events_that_expired_unarchived_are_taken_from_the_input_topics(scene):
    site, archive = scene.site, Archive(scene.site.home / "archive")

    def trades(count):
        site.send("trades", [trade("archived", "AAPL", quantity=1)] * 10)
        scene.until(lambda: counts(scene.worker, "archived") == (count, 0), "the trades")

    def rows():
        """With any repeats."""
        return [one for _, lot in archive.stream(TRADES) for one in lot if one.user_id == "archived"]

    trades(10)
    assert site.start("batch").ready().stop() == 0
    trades(20)
    scene.expire("activity")
    trades(30)
    batch = site.start("batch").ready()
    assert "expired before they were archived" in batch.log
    assert len(rows()) == len({one.id for one in rows()}) == 30
