"""All that release 0.1.0 stored is served whole. record.py made 0.1.0.tar.xz, with that release's code."""

import json
import shutil
import tarfile
import time
from pathlib import Path

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from redis import Redis

from batch.archive.archive import Archive
from models.registry.registry import Registry
from streams.repair.migration import Migration
from streams.runtime.shards import SHARDS
from streams.state.shards import ShardStore
from tests.cluster.events import article_ids, counts, profiles_of, trade
from tests.harness import wait_until
from tests.streams.repairs import repairer_for

RELEASE = Path(__file__).with_name("0.1.0.tar.xz")


@pytest.fixture
def stored(site):
    """Puts everything back where the release left it, and returns what it last served."""
    with tarfile.open(RELEASE) as tar:
        tar.extractall(site.home, filter="data")
    stored = json.loads((site.home / "stored.json").read_text())
    restore_topics(site, stored["topics"], stored["at"])
    restore_redis(site, stored["redis"], stored["at"])
    return stored


def restore_topics(site, topics, stored_at):
    cluster, producer, commits = site.cluster, site.producer(), {}
    progress, ids = site.home / "archive" / "archive.json", cluster.topic_ids()
    for role, topic in topics.items():
        name = cluster.topic(role)
        for partition, stamp, key, value in topic["records"]:
            stamp += round(1000 * (time.time() - stored_at))  # Or Kafka would soon delete it.
            producer.send(name, value.encode(), key and key.encode(), partition=partition, timestamp_ms=stamp)
        commits |= {
            TopicPartition(name, int(n)): OffsetAndMetadata(at, "", -1)
            for n, at in topic["committed"].items()
        }
        progress.write_text(progress.read_text().replace(topic["archived_as"], f"{name} {ids[name]}"))
    producer.close()
    with cluster.admin() as admin:
        admin.alter_group_offsets(cluster.group("workers"), commits)


def restore_redis(site, keys, stored_at):
    """As if the release had just stopped: the times by which Redis forgets things move up to now."""
    settings, age = site.settings, time.time() - stored_at
    with Redis.from_url(settings.redis) as redis, redis.pipeline(transaction=False) as pipeline:
        for key, value in keys.items():
            for command, *args in value["commands"]:
                args = [one.encode("latin-1") if isinstance(one, str) else int(one + age) for one in args]
                pipeline.execute_command(command, settings.prefix + key, *args)
            if value["ttl"] > 0:
                pipeline.expire(settings.prefix + key, value["ttl"])
        pipeline.hincrby(f"{settings.prefix}tickerfeed:state", "seq", round(age * 1e6))
        pipeline.execute()


def sent(stored, role):
    return [json.loads(value) for *_, value in stored["topics"][role]["records"]]


def assert_same_profiles(worker, released, *, skipping=()):
    users = released.keys() - set(skipping)
    for user, profile in profiles_of(worker, users).items():
        old = released[user]
        if profile and old:
            # The release took a sale of shares bought before it listened off later purchases too.
            assert set(old["holdings"]) <= set(profile["holdings"]), user
            profile = {field: profile[field] for field in old} | {"holdings": old["holdings"]}
        assert profile == old, user


def test_workers_serve_what_the_release_stored(site, stored):
    released = stored["served"]
    worker, other = site.start("worker"), site.start("worker")  # They race to migrate.
    worker.ready(), other.ready()
    assert other.stop() == 0
    assert "lost data" not in worker.log + other.log
    assert_same_profiles(worker, released["profiles"])
    assert worker.json("/v1/users/holder/profile")["positions"] == {"AAPL": 6, "INTC": None}
    assert worker.json("/v1/users/gone/profile") is None
    worker.wait_until(lambda: counts(worker, "unread") == (1, 1), "the events that it had not read")

    for user, old in released["feeds"].items():
        feed = worker.json(f"/v1/users/{user}/feed")
        assert (feed["model"], len(feed["items"])) == (old["model"], len(old["items"]))
        assert not {"pulled", "barred"} & set(article_ids(feed))
    assert "breaking" in article_ids(worker.json("/v1/users/holder/feed"))
    assert article_ids(worker.json("/v1/users/shy/feed")) == article_ids(worker.json("/v1/users/gone/feed"))

    site.send(
        "trades",
        [*(one for one in sent(stored, "trades") if "id" in one), trade("holder", "AAPL", quantity=1)],
    )
    worker.wait_until(lambda: worker.metric("duplicates_total") >= 200, "the trades that were sent again")
    worker.wait_until(
        lambda: worker.json("/v1/users/holder/profile")["positions"]["AAPL"] == 7, "a new trade"
    )
    wait_until(lambda: worker.metric("lag") == 0)
    assert_same_profiles(worker, released["profiles"], skipping=["holder"])
    assert counts(worker, "holder") == (4, 0)

    batch = site.start("batch", TICKERFEED_BATCH__SCHEDULE="0 0 29 2 *").ready()
    users = [*released["profiles"], "unread"]
    trades, archive = sum(counts(worker, user)[0] for user in users), Archive(site.home / "archive")
    batch.wait_until(
        lambda: len(archive.events(days=10_000).trades) == trades, "each trade to be archived once"
    )
    before = profiles_of(worker, users)
    assert json.loads(site.run("rebuild").stdout)["events"] == 0
    assert profiles_of(worker.ready(), users) == before

    with_reranker = Registry(site.home / "models").rollback()
    worker.wait_until(lambda: worker.metric("model_info", version=with_reranker), "the model with a reranker")
    assert worker.json("/v1/users/holder/feed")["items"]


@pytest.mark.parametrize("killed_after", ["pause", "resume", "_move_alerts"])
def test_a_migration_that_was_killed_is_finished_by_the_next(site, stored, run, monkeypatch, killed_after):
    owner = Migration if killed_after == "_move_alerts" else ShardStore
    step = getattr(owner, killed_after)

    async def then_die(*args):
        await step(*args)
        raise SystemError

    with monkeypatch.context() as patch, pytest.raises(SystemError), repairer_for(site, run) as first:
        patch.setattr("streams.repair.migration.GROUP_BYTES", 100)
        patch.setattr(owner, killed_after, then_die)
        run(first.repairer.repair())
    with repairer_for(site, run) as second:
        assert run(second.repairer.repair()).events == 0
        events = {
            user: profile and profile["events"] for user, profile in stored["served"]["profiles"].items()
        }
        assert second.events(events) == events
        assert run(second.connection.redis.ttl(second.connection.user_key("alerts", "holder"))) > 0
        kinds = {key.split(b":")[1] for key in run(second.connection.redis.keys(f"{site.settings.prefix}*"))}
    assert {kind for kind in kinds if not kind.startswith(b"{")} == {b"state", b"article"}


def test_an_old_snapshot_of_the_release_is_not_taken_for_current(site, stored, run):
    prefix = f"{site.settings.prefix}tickerfeed:"
    with Redis.from_url(site.settings.redis) as redis:
        redis.hincrby(f"{prefix}state", "seq", -3600 * 10**6)
        redis.delete(f"{prefix}profile:holder", f"{prefix}seen:holder")
    with repairer_for(site, run) as state:
        assert run(state.repairer.repair()).events == 3
        assert state.events(["holder"]) == {"holder": {"trades": 3, "clicks": 0}}


def test_a_rebuild_keeps_what_the_releases_archive_lacks(site, stored, run):
    shutil.rmtree(site.home / "archive" / "trades")
    with repairer_for(site, run) as state:
        run(state.repairer.repair(range(SHARDS)))
        assert state.profile("holder")["positions"] == {"AAPL": 6, "INTC": None}
