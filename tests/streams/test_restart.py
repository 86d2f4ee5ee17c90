"""What a worker must get right when it starts: after downtime, a rebuild, or with no model yet."""

import json
import time

import pytest
from redis import Redis

from batch.archive.archive import Archive
from models.events import wire
from models.events.types import Article, Trade
from tests.harness import wait_until
from tests.streams.desk import Desk, ids


@pytest.fixture
def desk(site):
    desk = Desk(site)
    yield desk
    desk.close()


def test_nothing_sent_while_no_worker_could_serve_is_lost_or_ignored(site, desk, model):
    site.configure('alerts = { level = "all" }')
    titles = {
        "kept": "Apple opens a shop",
        "pulled": "Apple is sued",
        "barred": "Intel gains",
        "fixed": "Ford Motor fals",
    }
    for id_, title in titles.items():
        desk.news(id_, title)
    for user in ("reader", "shy", "gone"):
        desk.trade(user, "AAPL")
    worker = site.start("worker").ready("/healthz")
    worker.wait_until(lambda: "waiting for a model" in worker.log)
    assert json.loads(worker.get("/readyz")[1])["waiting_for"] == ["a model"]
    desk.registry.publish(model)
    desk.feed("reader", lambda feed: set(ids(feed)) == set(titles))
    desk.news("first", "Apple recalls a phone")
    wait_until(lambda: "first" in [alert["article_id"] for alert in desk.alerts("reader")])
    assert worker.stop() == 0

    desk.send("news", {"id": "pulled", "retracted": True})
    desk.control("restrict", symbol="INTC")
    desk.control("opt_out", user_id="shy")
    desk.control("erase", user_id="gone")
    desk.news("missed", "Apple loses its finance chief")
    # As if another worker had linked a correction, and died before it could send feeds again.
    desk.send(
        "articles", wire.encode(Article("fixed", time.time(), "Ford Motor falls", updated_at=time.time()))
    )
    told = {user: len(desk.alerts(user)) for user in ("reader", "shy", "gone")}

    worker = site.start("worker")
    first_served = worker.wait_until(lambda: worker.json("/v1/users/reader/feed"))
    assert not {"pulled", "barred"} & set(ids(first_served))
    assert worker.get("/v1/users/gone/profile")[0] == 404
    feed = desk.feed("reader", lambda feed: set(ids(feed)) == {"kept", "fixed", "first", "missed"})
    assert "Ford Motor falls" in [item["title"] for item in feed["items"]]
    wait_until(lambda: desk.feeds("gone")[-1] is None and len(desk.alerts("reader")) > told["reader"])
    assert worker.stop() == 0
    assert [alert["article_id"] for alert in desk.alerts("reader")[told["reader"] :]] == ["missed"]
    assert (len(desk.alerts("shy")), len(desk.alerts("gone"))) == (told["shy"], told["gone"])


def test_a_rebuild_a_new_topic_and_an_unknown_format(site, desk, model):
    settings, cluster = site.settings, site.cluster
    desk.registry.publish(model)
    desk.news("n", "Oracle wins a contract", age=3600)
    worker = site.start("worker").ready()

    lost = Trade("rebuilt", "ORCL", "buy", time.time(), "t")
    Archive(site.home / "archive").append([lost], {})
    site.run("rebuild")
    assert ids(desk.feed("rebuilt", lambda feed: feed["items"])) == ["n"]

    # The same partition and offset, in a topic of the same name, is another event.
    def click_until(count):
        producer = site.producer()
        producer.send(
            cluster.topic("clicks"), b'{"user_id":"u","article_id":"n","at":1e9}', partition=0
        ).get()
        producer.close()
        # On the count itself: a rebalance may send a feed again before the click is handled.
        worker.wait_until(lambda: desk.feeds("u"))
        worker.wait_until(lambda: worker.json("/v1/users/u/profile")["events"]["clicks"] == count)

    click_until(1)
    desk.drain("clicks")
    with cluster.admin() as admin:
        admin.delete_topics([cluster.topic("clicks")])
    worker.wait_until(lambda: worker.log.count("owning") > 1)
    click_until(2)

    with Redis.from_url(settings.redis) as redis:
        redis.hset(f"{settings.prefix}tickerfeed:state", "format", 3)
    assert worker.wait(180) == 2
    assert "format '3'" in worker.log
    assert "Traceback" not in worker.log


def test_sigterm_while_joining_the_group_is_a_clean_stop(site, desk, model):
    desk.registry.publish(model)
    worker = site.start("worker")
    while worker.poll() is None and "INFO ready" not in worker.log:
        time.sleep(0.002)
    assert worker.stop() == 0, worker.log


def test_a_quiet_holder_stays_and_a_late_snapshot_of_a_bot_is_made_exact(site, desk, model):
    site.configure(f"worker = {{ profile_days = {4 / 86400}, dedupe_days = {2 / 86400} }}")
    desk.registry.publish(model)
    worker, then = site.start("worker").ready(), time.time() - 10_000
    desk.trade("long", "AAPL", quantity=1)
    desk.trade("short", "AAPL", "short", quantity=1)
    desk.feed("long"), desk.feed("short")
    desk.trade("flat", "AAPL", quantity=1)
    desk.trade("flat", "AAPL", "sell", quantity=1)
    desk.click("reader", "n")
    desk.click("paying", "n")
    desk.control("preferences", user_id="paying", entitlements=["gold"])
    for user in ("flat", "reader"):
        worker.wait_until(lambda user=user: desk.feeds(user)[-1:] == [None], "a tombstone")
        assert worker.get(f"/v1/users/{user}/profile")[0] == 404

    def shares(user):
        return (worker.json(f"/v1/users/{user}/profile") or {}).get("positions", {}).get("AAPL")

    buy = {"user_id": "bot", "symbol": "AAPL", "side": "buy"}
    desk.send("trades", *(buy | {"at": then + number, "quantity": number + 1} for number in range(5000)))
    worker.wait_until(lambda: shares("bot") == sum(range(5001)), "the bot's trades")
    desk.send("positions", {"user_id": "bot", "at": then + 99.5, "positions": []})
    worker.wait_until(lambda: shares("bot") == sum(range(101, 5001)), "its positions to be exact")
    assert (shares("long"), shares("short")) == (1, -1)
    assert None not in desk.feeds("long") + desk.feeds("short")
    worker.wait_until(
        lambda: not worker.json("/v1/users/paying/profile")["articles_read"], "the click to expire"
    )
    assert worker.json("/v1/users/paying/profile")["preferences"] == {"entitlements": ["gold"]}
