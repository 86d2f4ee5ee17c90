"""Runs a release on the sample market, and saves all that it stored and what it served, for test_upgrade.py.

Run it with that release's code and test harness, against a running `tickerfeed up`:

    git worktree add /tmp/release baa6125
    PYTHONPATH=/tmp/release python tests/upgrade/record.py KAFKA REDIS_URL tests/upgrade/0.1.0.tar.xz
"""

import json
import shutil
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from redis import Redis

from models.graph.master import read_master
from models.graph.settings import MasterSettings
from tests.cluster.events import click, profiles_of, story, trade
from tests.harness import Site
from tests.streams.desk import Desk
from tickerfeed.sample import RELATIONS, SECURITIES, simulate, write_folder

SETTINGS = """
embedding = { dim = 16, walks = 4 }
neural = { dim = 8, epochs = 1 }
linking = { tagger_tokens = 30_000 }
batch = { threads = 1 }
"""
ROLES = ("news", "trades", "clicks", "controls", "articles", "activity", "overflow", "rules")
USERS = 40


def train(site):
    """A model with a reranker, and then the live one, with none."""
    master, start = read_master(SECURITIES, RELATIONS, MasterSettings()), time.time() - 5 * 86400
    past = simulate(master, users=USERS, articles=2500, trades=200, clicks=600, start=start, hours=48)
    write_folder(past, site.folder / "past")
    command = ["train", "--securities", SECURITIES, "--relations", RELATIONS, "--data", "past", "--force"]
    site.run(*command, TICKERFEED_FEED__RANKER="dkn")
    site.run(*command)


def serve(site, desk):
    """Returns what the worker answered at the end."""
    master, start = read_master(SECURITIES, RELATIONS, MasterSettings()), time.time() - 13 * 3600
    today = simulate(master, users=USERS, articles=60, trades=200, clicks=300, start=start, hours=12)
    write_folder(today, site.folder / "today")
    worker, batch = site.start("worker").ready(), site.start("batch").ready()
    site.run("publish", "today")
    desk.send("news", story("pulled", "Apple is sued"), story("barred", "Intel gains", tickers=["INTC"]))
    for user in ("holder", "shy", "gone"):
        desk.send("trades", trade(user, "AAPL", id="t1", quantity=10))
    desk.send("trades", trade("holder", "AAPL", "sell", id="t2", quantity=4), trade("holder", "INTC"))
    desk.send("clicks", *(click("bot", "pulled") for _ in range(400)))
    desk.drain("news", "trades", "clicks")
    desk.send("news", {"id": "pulled", "retracted": True})
    desk.control("restrict", symbol="INTC")
    desk.control("opt_out", user_id="shy")
    desk.control("erase", user_id="gone")
    desk.drain("news", "controls")
    desk.news("breaking", "Apple recalls a phone")
    worker.wait_until(lambda: "breaking" in [alert["article_id"] for alert in desk.alerts("holder")])
    time.sleep(5)
    assert batch.stop() == 0
    desk.send("trades", trade("unarchived", "KO", id="t1", quantity=3))
    desk.drain("trades")
    users = ["holder", "shy", "gone", "bot", "unarchived", *(f"sim-{number}" for number in range(USERS))]
    served = {
        "profiles": profiles_of(worker, users),
        "feeds": {user: worker.json(f"/v1/users/{user}/feed") for user in users},
    }
    assert worker.stop() == 0
    desk.send("trades", trade("unread", "MSFT", id="t1", quantity=2))
    desk.send("clicks", click("unread", "breaking"))
    return served


def topics(site):
    cluster, saved = site.cluster, {}
    with cluster.admin() as admin:
        (committed,) = admin.list_group_offsets(cluster.group("workers")).values()
    for role in ROLES:
        name = cluster.topic(role)
        saved[role] = {
            "archived_as": f"{name} {cluster.topic_ids()[name]}",
            "committed": {one.partition: at.offset for one, at in committed.items() if one.topic == name},
            "records": [
                [one.partition, one.timestamp, one.key and one.key.decode(), one.value.decode()]
                for one in site.records(role)
            ],
        }
    return saved


def redis_keys(site):
    """Each key as the command that makes it, and its seconds to live. Bytes are written as Latin-1."""
    redis, prefix, saved = Redis.from_url(site.settings.redis), site.settings.prefix, {}
    for key in redis.scan_iter(f"{prefix}*"):
        match redis.type(key):
            case b"string":
                commands = [["SET", redis.get(key)]]
            case b"hash":
                commands = [["HSET", *pair] for pair in redis.hgetall(key).items()]
            case b"set":
                commands = [["SADD", *redis.smembers(key)]]
            case b"zset":
                commands = [["ZADD", at, name] for name, at in redis.zrange(key, 0, -1, withscores=True)]
            case b"stream":
                commands = [["XADD", id_, b"reads", entry[b"reads"]] for id_, entry in redis.xrange(key)]
        saved[key.decode().removeprefix(prefix)] = {"commands": commands, "ttl": redis.ttl(key)}
    return saved


def main(kafka, redis, out):
    site = Site(Path(tempfile.mkdtemp()), kafka, redis)
    site.configure(SETTINGS)
    try:
        train(site)
        served = serve(site, Desk(site))
        stored = {"at": time.time(), "served": served, "topics": topics(site), "redis": redis_keys(site)}
        text = json.dumps(stored, default=lambda value: value.decode("latin-1"))
        (site.home / "stored.json").write_text(text)
        with tarfile.open(out, "w:xz") as tar:
            for name in ("models", "archive", "stored.json"):
                tar.add(site.home / name, name)
    finally:
        site.stop()
        site.delete_data()
    shutil.rmtree(site.folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
