"""The Lua scripts, on a real Redis."""

import asyncio
import time

import pytest

from models.errors import InputError
from models.events.keys import key_of
from models.events.rules import user_hash
from models.events.types import AccountSnapshot, Article, Click, Holding, Rule, Trade
from models.users.controls import Controls
from models.users.description import event_count
from models.users.profile import COMPACT_EVERY, FACT_SIZE, MAX_READS, fact_of
from streams.runtime.shards import SHARDS, shard_of
from streams.state.articles import ArticleStore
from streams.state.checkpoints import COUNTED_TOPICS, Checkpoints, ShardRefused
from streams.state.compaction import due_rewrite
from streams.state.layout import HEADER, IDENTITIES, checkpoint_field, flattened
from streams.state.profiles import ProfileStore, Rewrite
from streams.state.shards import ShardStore

BUY = Trade("u", "AAPL", "buy", 100.0, "t1", 5.0)
READ = Click("u", "n1", 200.0, "c1")
FIELDS = {role: [checkpoint_field(role, 0), checkpoint_field(role, 1)] for role in COUNTED_TOPICS}
SHARD = shard_of(b"u")


@pytest.fixture
def writer(connect, run):
    """writer(**settings) is a worker's store, on shards that are empty at first."""
    shards = ShardStore(connect())
    run(shards.pause(range(SHARDS)))
    run(shards.resume({shard: {b"#": HEADER.pack(1, 0, b"")} for shard in range(SHARDS)}))

    def writer(**settings):
        known, connection = Checkpoints(), connect(**settings)
        known.epochs = [1] * SHARDS
        known.follow(FIELDS)
        known.verified.set()
        store = ProfileStore(connection, known)
        store.known, store.shards, store.key = known, shards, connection.shard_keys[SHARD]
        store.count = lambda events, ends=None: run(store.update(events, "activity", ends or {}))
        return store

    return writer


@pytest.fixture
def profiles(writer):
    return writer()


def test_an_event_counts_once_however_it_is_repeated(profiles, run):
    first, again = profiles.count({"u": [BUY, READ, BUY], "idle": []}), profiles.count({"u": [READ]})
    assert (first.added, first.counted, again.added) == ([2, 0], 2, [0])
    assert first.profiles == [fact_of(BUY) + fact_of(READ), b""]
    assert run(profiles.read(["u", "idle"])) == first.profiles
    assert run(profiles.symbols("u", [key_of("AAPL")])) == {key_of("AAPL"): "AAPL"}


def test_a_shard_may_get_more_in_one_update_than_lua_can_unpack(profiles, run, monkeypatch):
    monkeypatch.setattr("streams.state.profiles.shard_of", lambda _: SHARD)
    events = {str(number): [READ] for number in range(5000)}
    events["u"] = [
        AccountSnapshot("u", tuple(Holding(f"S{number}", "1") for number in range(5000)), 1.0, "s")
    ]
    assert [profiles.count(events).counted for _ in range(2)] == [5001, 0]
    assert run(profiles.read(list(events))) == [fact_of(event) for (event,) in events.values()]


def test_writers_that_race_count_each_event_once(writer, run):
    clicks = [Click("u", "n", 1.0, str(number)) for number in range(20)]
    writers = [writer() for _ in range(4)]

    async def race():
        return await asyncio.gather(
            *(one.update({"u": [click]}, "activity", {}) for click in clicks for one in writers)
        )

    updates = run(race())
    assert sum(update.added[0] for update in updates) == 20
    assert len({update.seq for update in updates}) == len(updates)


def test_seq_rises_past_a_wipe_and_a_clock_that_steps_back(writer, redis):
    first = writer()
    before = first.count({"u": []}).seq
    redis.hset(first.key, "#", HEADER.pack(1, 0, b""))
    assert writer().count({"u": []}).seq > before
    redis.hset(first.key, "#", HEADER.pack(1, before + 10**12, b""))
    assert writer().count({"u": []}).seq > before + 10**12


def test_a_writer_learns_that_another_took_its_shard(writer, run):
    old, new = writer(), writer()
    assert not old.count({"u": []}).contested
    assert run(old.record_published([b"u"], [b"first"]))

    run(new.take_over([SHARD]))
    assert not run(old.record_published([b"u"], [b"stale"]))
    assert run(new.scan([SHARD])) == {b"u": b"first"}
    assert old.count({"u": []}).contested


@pytest.mark.parametrize("fault", ["evicted", "rolled back", "paused", "repaired"])
def test_a_shard_that_is_not_as_it_was_left_is_neither_read_nor_written(profiles, redis, run, fault):
    earlier = redis.dump(profiles.key)
    profiles.count({"u": [BUY]}, {SHARD % 2: 1})
    {
        "evicted": lambda: redis.delete(profiles.key),
        "rolled back": lambda: redis.restore(profiles.key, 0, earlier, replace=True),
        "paused": lambda: run(profiles.shards.pause([SHARD])),
        "repaired": lambda: redis.hset(profiles.key, "#", HEADER.pack(2, 0, b"")),
    }[fault]()
    left = redis.hgetall(profiles.key)
    with pytest.raises(ShardRefused):
        profiles.count({"u": [READ]}, {SHARD % 2: 2})
    profiles.known.verified.set()
    with pytest.raises(TimeoutError):
        run(asyncio.wait_for(profiles.read(["u"]), 0.3))
    assert profiles.known.doubted.is_set() and redis.hgetall(profiles.key) == left


def test_a_checkpoint_reaches_the_shards_that_had_no_event(profiles, run):
    profiles.count({"u": [BUY]}, {SHARD % 2: 7})
    run(profiles.checkpoint())
    reached = run(profiles.shards.headers(FIELDS))["activity"]
    assert (set(reached[SHARD % 2 :: 2]), set(reached[1 - SHARD % 2 :: 2])) == ({7}, {-1})


def test_a_rewrite_keeps_what_was_appended_and_spares_what_changed(profiles, run):
    (old,) = profiles.count({"u": [BUY]}).profiles
    profiles.count({"u": [READ]})
    run(profiles.rewrite([Rewrite("u", old, b"new")]))
    run(profiles.rewrite([Rewrite("u", old, b"late")]))
    assert run(profiles.read(["u"])) == [b"new" + fact_of(READ)]


def test_a_flood_of_clicks_takes_bounded_room(writer, run):
    profiles = writer(dedupe_events=100)
    for start in range(0, 5000, 50):
        update = profiles.count({"u": [Click("u", "n", 1.0, str(start + i)) for i in range(50)]})
        if rewrite := due_rewrite("u", *update.profiles, *update.added, Controls()):
            run(profiles.rewrite([rewrite]))
    (profile,) = run(profiles.read(["u"]))
    assert event_count(profile) == 5000
    assert len(profile) <= (MAX_READS + COMPACT_EVERY) * FACT_SIZE
    assert len(*run(profiles.read(["u"], IDENTITIES))) == 12 * 100


def test_a_very_active_users_identities_go_to_buckets_and_leave_with_the_user(writer, redis, run):
    profiles = writer(dedupe_events=6000)
    lots = [[Click("u", "n", 1.0, str(start + i)) for i in range(250)] for start in range(0, 6000, 250)]
    assert [sum(profiles.count({"u": lot}).counted for lot in lots) for _ in range(2)] == [6000, 0]
    assert redis.hstrlen(profiles.key, "iu") <= 12 * 1024
    (stored,) = run(profiles.shards.read({SHARD: [b"iu"]})).values()
    assert len(flattened(stored)[b"iu"]) == 12 * 6000
    run(profiles.rewrite([Rewrite("u", stored[b"pu"], b"", erased=True)]))
    assert redis.hkeys(profiles.key) == [b"#"]


def test_an_identity_is_dropped_after_dedupe_days(profiles, redis, run):
    redis.hset(profiles.key, "iu", b"identity" + (int(time.time()) - 15 * 86400).to_bytes(4, "little"))
    profiles.count({"u": [BUY]})
    assert len(*run(profiles.read(["u"], IDENTITIES))) == 12


def test_erasure_keeps_only_what_came_after(connect, profiles, redis, run):
    def erase(until):
        controls = Controls([Rule("erase", user_hash("u"), until)])
        rewrite = due_rewrite("u", *run(profiles.read(["u"])), 0, controls)
        run(profiles.rewrite([rewrite]))
        assert run(profiles.read(["u"])) == [rewrite.new]
        return rewrite.new

    profiles.count({"u": [BUY, READ]})
    redis.set(connect().user_key("alerts", "u"), "some")
    assert erase(150.0) == fact_of(READ)
    assert profiles.count({"u": [READ]}).added == [0]
    assert erase(250.0) == b""
    assert not [name for name in (*redis.ours(), *redis.hkeys(profiles.key)) if name.endswith(b"u")]


def test_state_of_another_format_is_refused(connect, redis, run):
    redis.hset(f"{redis.prefix}tickerfeed:state", "format", 3)
    with pytest.raises(InputError, match=r"format '3'.*rebuild"):
        run(connect().state())


def test_a_redis_below_the_lowest_version_is_refused(connect, run, monkeypatch):
    monkeypatch.setattr("streams.state.connection.LOWEST_VERSION", (99, 1))
    with pytest.raises(InputError, match=r"99\.1 is the lowest"):
        run(connect().server_info())


def test_the_later_version_of_a_story_is_kept_and_expires(connect, redis, run):
    stories = ArticleStore(connect())
    newer, older = (Article("n", 1.0, title, updated_at=at) for title, at in (("new", 3.0), ("old", 2.0)))
    run(stories.keep([newer, older]))
    assert run(stories.read([key_of("n"), key_of("other")])) == [newer, None]
    assert redis.ttl(*redis.ours()) > 0


def test_reads_are_capped_by_size_and_read_in_order(connect, run):
    stories = ArticleStore(connect(heat_megabytes=0.001))
    for number in range(20):
        run(stories.add_reads(bytes([number]) * 200))
    position, entries = run(stories.reads_after(b"0"))
    assert [entry[0] for entry in entries] == [16, 17, 18, 19]
    assert run(stories.reads_after(position)) == (position, [])
