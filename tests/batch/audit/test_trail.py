"""The audit trail's files, and its reading of the topics."""

import json
import random
import time
from contextlib import closing

import polars as pl
import pytest
from msgspec import Raw

from batch.audit.archive import AuditArchive
from batch.audit.erasures import EraseRequest, FeedTombstone
from batch.audit.lookup import look_up
from batch.audit.reach import ReachedUsers, reach_of
from batch.audit.reader import AuditReader
from batch.audit.records import Delivery, SentItem, SentList, user_key
from models.events import wire
from models.events.rules import rule_of
from models.events.types import Control
from streams.kafka.inspection import delay_compaction, describe_topics, early_compaction
from tests.harness import wait_until

DAY = 86400
TODAY = int(time.time()) // DAY * DAY
REASON = {"kind": "holding", "text": 'You hold "茅台"', "path": ["stock:600519.SH"]}


def feed(user, at, size=2):
    reason = Raw(json.dumps(REASON).encode())
    items = [SentItem(f"n{at}-{i}", f"Title {i}", 1 / (1 + i), reason) for i in range(size)]
    return Delivery("feed", at * 1000, SentList(user, items, f"{user}@{at}", "m1", "default"))


def ids(archive, user, *period):
    return [entry["feed_id"] for entry in look_up(archive, None, user, *period).entries]


def on_disk(archive):
    return pl.read_parquet(archive.folder / "items" / "*.parquet")


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr("batch.audit.archive.SPLIT_ROWS", 200)
    return AuditArchive(tmp_path)


def test_an_entry_has_what_was_sent(archive):
    archive.append([feed("ann", 86401, 1), feed("ann", 86400, 0), feed("bob", 86400)], {})
    head = {"kind": "feed", "user_id": "ann", "model": "m1", "variant": "default"}
    item = {"article_id": "n86401-0", "title": "Title 0", "score": 1.0, "reason": REASON}
    assert look_up(archive, None, "ann").entries == [
        {"at": "1970-01-02T00:00:00.000Z", "feed_id": "ann@86400", **head, "items": []},
        {"at": "1970-01-02T00:00:01.000Z", "feed_id": "ann@86401", **head, "items": [item]},
    ]


def test_each_feed_is_found_once_through_repeats_merges_buckets_and_erasure(archive):
    rng, start = random.Random(0), TODAY - 2 * DAY
    feeds = [feed(f"u{rng.randrange(20)}", start + 300 * i, rng.randrange(6)) for i in range(600)]
    for first in range(0, 600, 20):
        archive.append(feeds[max(first - 5, 0) : first + 20], {})
    middle = start + DAY + 3000
    archive.append([EraseRequest(user_key("u0"), middle, middle * 1000)], {})

    def check():
        for user in ("u0", "u1", "u2", "nobody"):
            kept = [
                one for one in feeds if one.sent.user_id == user and (user != "u0" or one.at > middle * 1000)
            ]
            assert ids(archive, user) == [one.sent.feed_id for one in kept]
            late = [one.sent.feed_id for one in kept if middle <= one.at / 1000 < middle + 40_000]
            assert ids(archive, user, middle, middle + 40_000) == late

    check()
    assert on_disk(archive).filter(user_id="u0")["at"].min() < middle * 1000
    archive.maintain(10)
    archive.append(feeds[:100], {})  # As after a crash.
    check()
    assert on_disk(archive).filter(user_id="u0")["at"].min() > middle * 1000
    assert any("_all_" not in path.name for path in (archive.folder / "items").iterdir())


def test_an_erasure_reaches_to_its_tombstone_and_no_further_when_resent(archive):
    key, at = user_key("ann"), TODAY + 10
    archive.append([feed("ann", at + i) for i in (-1, 1, 3)] + [EraseRequest(key, None, at * 1000)], {})
    archive.maintain(10)
    archive.append([FeedTombstone(key, (at + 2) * 1000), FeedTombstone(user_key("bob"), at * 1000)], {})
    archive.append([EraseRequest(key, None, (at + 9) * 1000), FeedTombstone(key, (at + 900) * 1000)], {})
    archive.maintain(10)
    assert set(on_disk(archive)["feed_id"]) == {f"ann@{at + 3}"}


def test_entries_expire_by_their_own_day(archive):
    archive.append([feed("ann", TODAY - days * DAY) for days in (5, 3, 0)], {})
    archive.maintain(3)
    assert ids(archive, "ann") == [f"ann@{TODAY - 3 * DAY}", f"ann@{TODAY}"]


def test_the_topics_give_what_the_archive_lacks(site, archive):
    def send(role, *values, key=b"ann"):
        with closing(site.producer()) as producer:
            for value in values:
                encoded = value if isinstance(value, bytes) else json.dumps(value).encode()
                producer.send(site.cluster.topic(role), encoded, key).get()
                time.sleep(0.002)

    item = {"article_id": "n1", "title": "Up", "reason": REASON}
    send("recommendations", {"user_id": "ann", "seq": 1, "model": "m0", "items": [item]}, b"garbage")
    with closing(AuditReader(site.cluster, {})) as reader:
        archive.append(list(reader.drain()), reader.offsets())
        assert reader.skipped == {"recommendations": 1}
    send("alerts", {"id": "a1", "user_id": "ann", "model": "m1", "level": "all", **item})
    send("recalls", {"alert_id": "a1", "user_id": "ann", "article_id": "n1", "cause": "retracted"})
    send("served", {"user_id": "bob", "items": []}, key=b"bob")

    entries, warnings = look_up(archive, site.cluster, "ann")
    assert [(one["kind"], one.get("alert_id"), one["items"]) for one in entries] == [
        ("feed", None, [item]),
        ("alert", "a1", [item]),
        ("recall", "a1", [{"article_id": "n1"}]),
    ]
    assert not warnings
    send("rules", wire.encode(rule_of(Control("erase", "ann", 1e9))))
    assert look_up(archive, site.cluster, "ann").entries == []


def test_compaction_is_put_off_on_a_topic_of_the_first_release(site):
    cluster = site.cluster
    old = {"cleanup.policy": "compact", "max.compaction.lag.ms": "86400000", "segment.ms": "86400000"}
    with cluster.admin() as admin:
        admin.create_topics({cluster.topic("recommendations"): {"configs": old}}, wait_for_metadata=True)
        assert "may drop feeds" in early_compaction(cluster, describe_topics(admin, cluster))
        delay_compaction(cluster)
        wait_until(lambda: not early_compaction(cluster, describe_topics(admin, cluster)))
        configs = describe_topics(admin, cluster)["recommendations"].configs
    assert (configs["min.compaction.lag.ms"], configs["cleanup.policy"]) == (str(7 * DAY * 1000), "compact")


def test_on_s3_the_trail_is_merged_erased_from_and_expired(s3_home):
    archive, times = AuditArchive(s3_home), [TODAY - 5 * DAY, *range(TODAY - DAY, TODAY - DAY + 9), TODAY]
    for at in times:
        archive.append([feed("ann", at), feed("bob", at)], {})
    archive.append([EraseRequest(user_key("bob"), TODAY, TODAY * 1000)], {})
    archive.maintain(3)
    assert ids(archive, "ann") == [f"ann@{at}" for at in times[1:]]
    files = [pl.read_parquet(path.read_bytes()) for path in (s3_home / "items").glob("*.parquet")]
    assert len(files) == 2 and set(pl.concat(files)["user_id"]) == {"ann"}


def test_feeds_that_were_compacted_away_unread_are_reported(site, archive, pytestconfig):
    if not pytestconfig.getoption("--long"):
        pytest.skip("it waits for Kafka's log cleaner: run with --long")
    topic = site.cluster.topic("recommendations")
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    with site.cluster.admin() as admin:
        admin.create_topics({topic: {"num_partitions": 1, "configs": eager}}, wait_for_metadata=True)
    with closing(AuditReader(site.cluster, {})) as reader:
        archive.append([], reader.offsets())
    with closing(site.producer()) as producer:
        for number in range(5):
            value = {"user_id": "ann", "feed_id": str(number), "items": []}
            producer.send(topic, json.dumps(value).encode(), b"ann").get()
            time.sleep(0.2)  # Only a closed segment is compacted.
    wait_until(lambda: len(site.records("recommendations")) == 2, "the compaction")
    entries, [warning] = look_up(archive, site.cluster, "ann")
    assert [entry["feed_id"] for entry in entries] == ["3", "4"]
    assert f"3 records of {topic} were compacted away" in warning


def test_a_storys_reach_counts_each_user_once_and_obeys_erase(archive):
    users = [f"u{number:02}" for number in range(30)]
    feeds = [feed(user, TODAY) for user in users]
    again = [each._replace(at=each.at + 1) for each in feeds]
    archive.append([*feeds, *again, feed("other", TODAY + 5), feeds[1]._replace(kind="alert")], {})
    archive.append([EraseRequest(user_key("u00"), None, 1000 * (TODAY + 9))], {})
    reached = reach_of(archive, None, f"n{TODAY}-1", TODAY).recipients
    assert reached == {"feed": ReachedUsers(29, users[1:21]), "alert": ReachedUsers(1, ["u01"])}
