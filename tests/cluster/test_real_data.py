"""The whole loop, on real securities and news."""

import json
import signal
from datetime import datetime

import pytest
from redis import Redis

from streams.runtime.shards import shard_of
from tests.cluster.events import article_ids, counts, profiles_of, trade
from tests.harness import Site, wait_until
from tickerfeed.stack.server import free_port, is_listening


def lines_of(path):
    return path.read_bytes().splitlines()


@pytest.fixture
def own_servers(program, tmp_path):
    """A site whose servers are for `tickerfeed up` to start."""
    program("java"), program("redis-server")
    site = Site(tmp_path, f"127.0.0.1:{free_port()}", f'redis://:a%20"b@127.0.0.1:{free_port()}')
    yield site
    site.stop()


def test_from_up_to_a_feed_and_through_a_new_model(own_servers, real_data):
    site, china = own_servers, real_data / "china"
    site.configure("[embedding]\nwalks = 4\nlength = 40\n[linking]\ntagger = false")
    up = site.start("up")
    up.wait_until(lambda: "ready" in up.log.splitlines(), "ready")
    worker, batch = site.start("worker"), site.start("batch")
    master = ["--securities", china / "securities.csv", "--relations", china / "relations.csv"]
    first = json.loads(site.run("train", *master).stdout)
    worker.ready(), batch.ready()

    news = [json.loads(line) for line in lines_of(china / "news.jsonl")]
    times = {story["id"]: datetime.fromisoformat(story["published_at"]).timestamp() for story in news}
    of_the_last_day = [story for story in news if times[story["id"]] > max(times.values()) - 86400]
    symbol = min(of_the_last_day, key=lambda story: times[story["id"]])["gold_symbols"][0]
    about_it = {story["id"] for story in news if symbol in story["gold_symbols"]}
    site.send("news", news)
    site.send("trades", [trade("newcomer", symbol)])
    wait_until(lambda: about_it & set(article_ids(site.feeds().get("newcomer"))[:1]), "news on their stock")
    feed = site.feeds()["newcomer"]
    assert feed["model"] == first["version"] and f"stock:{symbol}" in feed["items"][0]["reason"]["path"]

    # Trades go on arriving while the next model is trained from the archive and swapped in.
    batch.wait_until(lambda: batch.metric("archive_records_total", topic="articles") >= len(news))
    training, trades = site.start("train"), 1
    while site.feeds()["newcomer"]["model"] == first["version"]:
        assert training.poll() in (None, 0) and trades < 1000, training.log
        site.send("trades", [trade("newcomer", symbol)])
        trades += 1
    worker.wait_until(lambda: counts(worker, "newcomer") == (trades, 0), "every trade")
    feeds = site.read("recommendations")
    versions, seqs = [feed["model"] for feed in feeds], [feed["seq"] for feed in feeds]
    assert training.wait() == 0 and f'"version": "{versions[-1]}"' in training.log
    assert versions == sorted(versions) and seqs == sorted(set(seqs))
    assert article_ids(feeds[-1])[0] in about_it and not site.read("dead_letters")
    assert "FAILED" not in site.run("doctor").stdout

    assert (worker.stop(), batch.stop()) == (0, 0)
    up.send_signal(signal.SIGINT)
    assert up.wait(120) == 0 and "Traceback" not in up.log
    ports = [int(address.rpartition(":")[2]) for address in (site.settings.kafka, site.settings.redis)]
    assert not any(map(is_listening, ports))

    again = site.start("up")
    again.wait_until(lambda: "ready" in again.log.splitlines(), "ready")
    assert site.feeds()["newcomer"]["model"] == versions[-1]
    assert Redis.from_url(site.settings.redis).hexists(
        f"{site.settings.prefix}tickerfeed:{{{shard_of(b'newcomer')}}}", "pnewcomer"
    )
    assert again.stop() == 0


def test_kafka_and_replay_give_the_same_profiles(site, real_data):
    stocknet = real_data / "stocknet"
    # Feeds are not what is compared, so they are made cheap.
    site.configure('[feed]\nranker = "newest"\nsize = 1\n[embedding]\ndim = 16\nwalks = 2')
    site.run("train", "--securities", stocknet / "securities.csv")
    worker = site.start("worker")
    replay = site.start("replay", stocknet, "--profiles", "profiles.jsonl")
    sent = json.loads(site.run("publish", stocknet).stdout)
    assert replay.wait() == 0, replay.log[-2000:]
    expected = {each["user_id"]: each for each in map(json.loads, lines_of(site.folder / "profiles.jsonl"))}
    assert sum(sum(each["events"].values()) for each in expected.values()) == sent["trades"] + sent["clicks"]

    worker.ready().wait_until(lambda: worker.metric("events_total") >= sum(sent.values()), "every event")
    worker.wait_until(lambda: profiles_of(worker, expected) == expected, "the profiles of the replay")
    assert not site.read("dead_letters")
