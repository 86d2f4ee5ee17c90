"""The Lua scripts, on a real Redis."""

import asyncio
import time

import pytest

from models.errors import InputError
from models.events.keys import key_of
from models.events.types import Article, Click, Trade
from models.users.controls import Controls, Rule, user_hash
from models.users.description import describe, symbol_keys
from models.users.profile import COMPACT_EVERY, FACT_SIZE, MAX_READS, fact_of
from streams.runtime.shards import shard_of
from streams.settings import WorkerSettings
from streams.state.alerts import AlertStore
from streams.state.articles import ArticleStore
from streams.state.profiles import ProfileStore, Rewrite, tidy
from streams.state.published import UNKNOWN
from streams.state.restore import Restored, restore

BUY = Trade("u", "AAPL", "buy", 100.0, "t1", 5.0)
READ = Click("u", "n1", 200.0, "c1")


@pytest.fixture
def profiles(connect):
    return ProfileStore(connect())


def test_an_event_counts_once_however_it_is_repeated(profiles, run):
    first = run(profiles.update({"u": [BUY, READ, BUY], "idle": []}))
    again = run(profiles.update({"u": [READ]}))
    assert (first.added, again.added) == ([2, 0], [0])
    assert first.profiles == [fact_of(BUY) + fact_of(READ), b""]
    assert run(profiles.read(["u", "idle"])) == first.profiles
    assert run(profiles.symbols([key_of("AAPL")])) == {key_of("AAPL"): "AAPL"}


def test_writers_that_race_count_each_event_once(connect, run):
    clicks = [Click("u", "n", 1.0, str(number)) for number in range(20)]

    async def race():
        writers = [ProfileStore(connect()) for _ in range(4)]
        return await asyncio.gather(*(one.update({"u": [click]}) for click in clicks for one in writers))

    updates = run(race())
    assert sum(update.added[0] for update in updates) == 20
    assert len({update.seq for update in updates}) == len(updates)


def test_seq_rises_past_a_wipe_and_a_clock_that_steps_back(profiles, redis, run):
    before = run(profiles.update({})).seq
    redis.delete(*redis.ours())
    assert run(profiles.update({})).seq > before
    redis.hset(f"{redis.prefix}tickerfeed:state", "seq", before + 10**12)
    assert run(profiles.update({})).seq == before + 10**12 + 1


def test_a_writer_learns_that_another_took_its_partition(connect, run):
    old, new, shard = ProfileStore(connect()), ProfileStore(connect()), shard_of(b"u")
    assert not run(old.update({}, [0, 1])).contested
    assert run(old.record_published([b"u"], [b"first"], [0, 1]))

    run(new.update({}, [1]))
    assert not run(old.record_published([b"u"], [b"stale"], [0, 1]))
    assert run(new.feeds(shard)) == {b"u": b"first"}
    assert run(old.update({}, [0, 1])).contested


def test_a_rewrite_keeps_what_was_appended_and_spares_what_changed(profiles, run):
    (old,) = run(profiles.update({"u": [BUY]})).profiles
    run(profiles.update({"u": [READ]}))
    run(profiles.rewrite([Rewrite("u", old, b"new", None)]))
    run(profiles.rewrite([Rewrite("u", old, b"late", None)]))
    assert run(profiles.read(["u"])) == [b"new" + fact_of(READ)]


def test_a_flood_of_clicks_takes_bounded_room(connect, redis, run):
    profiles = ProfileStore(connect(dedupe_events=100))
    for start in range(0, 5000, 50):
        update = run(profiles.update({"u": [Click("u", "n", 1.0, str(start + i)) for i in range(50)]}))
        run(profiles.rewrite(tidy(["u"], update.profiles, update.added, Controls())[1]))
    (profile,) = run(profiles.read(["u"]))
    assert describe("u", profile, {}, Controls().corporate_actions)["events"]["clicks"] == 5000
    assert len(profile) <= (MAX_READS + COMPACT_EVERY) * FACT_SIZE
    assert redis.zcard(f"{redis.prefix}tickerfeed:seen:u") <= 100 + COMPACT_EVERY


def test_whatever_names_a_user_or_a_story_expires(connect, profiles, redis, run):
    stories = ArticleStore(connect())
    run(profiles.update({"u": [BUY]}))
    run(profiles.rewrite([Rewrite("u", fact_of(BUY), fact_of(BUY), None)]))
    run(stories.keep([Article("n", 1.0, "t")]))
    run(AlertStore(connect()).claim(["u"], 1, "n", 1, 1))
    run(AlertStore(connect()).mark_announced("n", [0], 60))
    lasting = {key.split(b":")[1] for key in redis.ours() if redis.ttl(key) < 0}
    assert lasting == {b"state", b"symbols"}


def test_erasure_keeps_only_what_came_after(profiles, redis, run):
    def erase(until):
        controls = Controls([Rule("erase", user_hash("u"), until)])
        tidied, rewrites = tidy(["u"], run(profiles.read(["u"])), [0], controls)
        run(profiles.rewrite(rewrites))
        assert run(profiles.read(["u"])) == tidied
        return tidied[0]

    run(profiles.update({"u": [BUY, READ]}))
    assert erase(150.0) == fact_of(READ)
    assert run(profiles.update({"u": [READ]})).added == [0]
    assert erase(250.0) == b""
    assert not [key for key in redis.ours() if key.endswith(b":u")]


def test_state_of_another_format_is_refused(connect, profiles, redis, run):
    redis.hset(f"{redis.prefix}tickerfeed:state", "format", 2)
    with pytest.raises(InputError, match=r"format '2'.*rebuild"):
        run(connect().state())
    with pytest.raises(InputError, match="format '2'"):
        run(profiles.update({"u": [BUY]}))
    assert run(profiles.read(["u"])) == [b""]


def test_the_later_version_of_a_story_is_kept(connect, run):
    stories = ArticleStore(connect())
    newer, older = (Article("n", 1.0, title, updated_at=at) for title, at in (("new", 3.0), ("old", 2.0)))
    run(stories.keep([newer, older]))
    assert run(stories.traces([key_of("n"), key_of("other")])) == [newer, None]


def test_reads_are_capped_by_size_and_read_in_order(connect, run):
    stories = ArticleStore(connect(heat_megabytes=0.001))
    for number in range(20):
        run(stories.add_reads(bytes([number]) * 200))
    position, entries = run(stories.reads_after(b"0"))
    assert [entry[0] for entry in entries] == [16, 17, 18, 19]
    assert run(stories.reads_after(position)) == (position, [])


def restored(stack, redis, activity, rules=()):
    articles = [Article("n1", 1.0, "t")]
    return restore(
        stack.redis, redis.prefix, WorkerSettings(), rules=rules, articles=articles, activity=activity
    )


def test_restore_can_be_repeated_and_obeys_erasure(stack, redis, profiles, run):
    activity = [BUY, READ, Click("gone", "n1", 5.0, "c")]
    rules = [Rule("erase", user_hash("gone"), 10.0)]
    assert restored(stack, redis, activity, rules) == Restored(1, 2, 0)
    assert restored(stack, redis, activity, rules) == Restored(1, 0, 2)

    profile, erased = run(profiles.read(["u", "gone"]))
    assert describe("u", profile, run(profiles.symbols(symbol_keys(profile))), Controls().corporate_actions)[
        "holdings"
    ] == ["AAPL"]
    assert not erased
    assert run(profiles.feeds(shard_of(b"u"))) == {b"u": UNKNOWN}


def test_restore_leaves_a_user_whose_identities_were_trimmed(stack, redis):
    limit = WorkerSettings().dedupe_events
    redis.zadd(f"{redis.prefix}tickerfeed:seen:u", dict.fromkeys(map(str, range(limit)), time.time()))
    assert restored(stack, redis, [BUY, READ]).events == 0


def test_restore_into_a_long_used_redis_leaves_old_events_alone(stack, redis):
    restored(stack, redis, [BUY])
    redis.hset(f"{redis.prefix}tickerfeed:state", "since", 1)
    redis.delete(f"{redis.prefix}tickerfeed:seen:u")  # As time would.
    assert restored(stack, redis, [BUY, Click("u", "n1", time.time(), "lost")]) == Restored(1, 1, 1)
