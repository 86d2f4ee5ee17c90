"""Repairs from the archive and the topics, with no worker."""

import random
import time

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from msgspec.structs import replace
from redis import Redis

from batch.archive.archive import Archive
from models.errors import InputError
from models.events import wire
from models.events.rules import rule_of
from models.events.types import AccountSnapshot, Click, Control, Holding, Trade
from streams.repair.spool import ShardSpool
from streams.runtime.shards import SHARDS, shard_of
from streams.state.published import UNKNOWN
from streams.state.shards import RepairInterrupted, ShardStore
from tests.streams.repairs import repairer_for

USERS = [f"u{number}" for number in range(300)]
ALL = range(SHARDS)


def buys(name, users=USERS):
    return [Trade(user, "AAPL", "buy", time.time() - 60, name, 1.0) for user in users]


def send(site, events):
    """As the route agent would. Returns the topic's ends."""
    producer, topic = site.producer(linger_ms=5), site.cluster.topic("activity")
    count = len(producer.partitions_for(topic))
    keyed = zip(*wire.keyed([[event] for event in events]), strict=True)
    sent = [producer.send(topic, value, key, partition=shard_of(key) % count) for key, value in keyed]
    ends = {
        TopicPartition(topic, record.partition): record.offset + 1 for record in (one.get() for one in sent)
    }
    producer.close()
    return ends


def commit(site, ends):
    with site.cluster.admin() as admin:
        offsets = {place: OffsetAndMetadata(end, "", -1) for place, end in ends.items()}
        admin.alter_group_offsets(site.cluster.group("workers"), offsets)


def expire(site, ends):
    with site.cluster.admin() as admin:
        admin.delete_records(ends)


def archive(site, events, ends):
    topic = site.cluster.topic("activity")
    offsets = {
        f"{topic} {site.cluster.topic_ids()[topic]}": {place.partition: end for place, end in ends.items()}
    }
    Archive(site.home / "archive").append(events, offsets)


@pytest.fixture
def state(site, run):
    site.cluster.ensure_topics()
    with repairer_for(site, run) as state, Redis.from_url(site.settings.redis) as redis:
        keys = state.connection.shard_keys
        state.redis, state.keys = redis, keys
        state.shares = lambda: {
            (state.profile(user) or {}).get("positions", {}).get("AAPL") for user in USERS
        }
        state.snapshot = lambda: {key: redis.dump(key) for key in keys}
        state.restore = lambda dumps: [
            redis.restore(key, 0, dump, replace=True) for key, dump in dumps.items()
        ]
        state.repair = lambda *args, **options: run(state.repairer.repair(*args, **options))
        state.loss = lambda: run(state.repairer.diagnose()).loss
        yield state


def test_a_rebuild_is_exact_from_any_state(site, state, monkeypatch):
    monkeypatch.setattr("streams.repair.repair.GROUP_BYTES", 20_000)
    old, erased = buys("old"), Click("gone", "n", 5.0, "c")
    archive(site, [*old, *old[:9], erased], ends := send(site, [*old, erased]))
    expire(site, ends)
    assert state.repair(ALL).events == len(USERS) + 1
    early = state.snapshot()
    send(site, [*buys("new"), *old[:50], wire.Refresh("gone", rule_of(Control("erase", "gone", 9.0)))])
    assert state.repair(ALL).events == len(USERS)
    exact = {key: state.redis.hgetall(key) for key in state.keys}

    rng = random.Random(0)

    def damage(key, fields):
        field = rng.choice(list(fields))
        rng.choice(
            [
                lambda: state.redis.delete(key),
                lambda: state.redis.set(key, "not a hash"),
                lambda: state.restore({key: early[key]}),
                lambda: state.redis.hdel(key, field),
                lambda: state.redis.hset(key, field, fields[field] * (2 if field[:1] == b"p" else 1)),
                lambda: state.redis.hset(key, "pstranger", exact[state.keys[shard_of(b"u0")]][b"pu0"]),
            ]
        )()

    for key, fields in exact.items():
        damage(key, fields)
    state.repair(ALL)
    assert state.shares() == {2}
    assert state.profile("gone") is None
    for key, fields in exact.items():
        now = state.redis.hgetall(key)
        assert all(now.get(field) == fields.get(field) for field in now | fields if field[:1] in b"ps")
        assert all(len(now[field]) == len(fields[field]) for field in now | fields if field[:1] == b"i")
    assert (state.repair(ALL).events, state.loss()) == (0, None)


def test_an_older_snapshot_is_caught_up_from_the_topics_alone(site, state):
    first = send(site, buys("first"))
    state.repair()
    early = state.snapshot()
    ends = send(site, [*buys("second"), *buys("first")])
    assert state.loss() is None  # No worker has counted them.
    commit(site, ends)
    expire(site, first)
    state.redis.hset(state.keys[shard_of(b"u0")], "fu0", "a feed")
    assert "lack events" in state.loss()
    assert state.repair().events == len(USERS)
    assert (state.shares(), state.loss()) == ({2}, None)
    assert state.redis.hget(state.keys[shard_of(b"u0")], "fu0") == UNKNOWN

    state.restore({key: early[key] for key in state.keys[500:510]})  # As one node of a Cluster might.
    assert "10 of 1,024 shards lack" in state.loss()
    state.repair()
    assert state.shares() == {2}


def test_a_history_with_holes_costs_no_stored_profile(site, state):
    ends = send(site, buys("only in Redis"))
    state.repair()
    commit(site, ends)
    expire(site, ends)
    send(site, buys("new"))
    state.repair(ALL, accept_loss=True)
    assert state.shares() == {2}

    state.redis.delete(state.keys[shard_of(b"u0")])
    with pytest.raises(InputError, match=r"does not reach the start.*tickerfeed rebuild"):
        state.repair()
    account = AccountSnapshot("u0", (Holding("AAPL", "7"),), time.time(), "s")
    state.redis.delete(state.keys[shard_of(b"u1")], state.keys[shard_of(b"quiet")])
    Archive(site.home / "archive").append([replace(account, user_id="quiet")], {})
    send(site, [account])
    state.repair(ALL, accept_loss=True)
    assert (state.shares(), state.loss()) == ({1, 2, 7}, None)
    assert state.profile("quiet")["positions"] == {"AAPL": 7}


def test_a_topic_that_grows_or_is_made_again_loses_nothing(site, state):
    topic, first = site.cluster.topic("activity"), buys("first")
    archive(site, first, ends := send(site, first))
    state.repair()
    commit(site, ends)
    early = state.snapshot()
    with site.cluster.admin() as admin:
        admin.create_partitions({topic: 4})
        admin.wait_for_topics([topic])
        assert state.loss() is None
        commit(site, send(site, buys("second")))
        state.restore(early)
        state.repair()
        assert state.shares() == {2}
        admin.delete_topics([topic])
    site.cluster.ensure_topics()
    send(site, buys("third"))
    assert "made again" in state.loss()
    state.repair()
    assert state.shares() == {3}  # The second were never archived.


def test_a_repair_that_loses_its_pause_writes_nothing_and_the_next_finishes(site, state, monkeypatch):
    send(site, buys("first"))
    read = ShardStore.read

    async def read_and_lose(self, wanted):
        stored = await read(self, wanted)
        state.redis.delete(*state.keys)
        return stored

    with monkeypatch.context() as patch, pytest.raises(RepairInterrupted):
        patch.setattr(ShardStore, "read", read_and_lose)
        state.repair()
    assert state.shares() == {None}
    state.repair()
    assert state.shares() == {1}


def test_the_spool_gives_each_shard_its_items_in_order(monkeypatch):
    monkeypatch.setattr("streams.repair.spool.MEMORY_BYTES", 100)
    spool = ShardSpool(int)
    for number in range(500):
        spool.add(number % 3, number)
    assert [shard for group in spool.groups(600) for shard in group] == list(ALL)
    assert [spool.take(1), spool.take(1)] == [list(range(1, 500, 3)), []]
    spool.close()
