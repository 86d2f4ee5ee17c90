"""Mutes, preferences, impressions and pins, through the commands and two workers."""

import json
import time

from redis import Redis

from batch.archive.archive import Archive
from batch.archive.tables import IMPRESSIONS
from tests.harness import wait_until
from tests.streams.desk import Desk, ids

STORIES = {
    "apple": {"title": "Apple opens a store in Mumbai", "tickers": ["AAPL"]},
    "intel": {"title": "Intel shows a new laptop chip", "tickers": ["INTC"], "source": "Tabloid"},
    "ford": {"title": "Ford Motor unveils a pickup", "tickers": ["F"]},
    "gold": {"title": "What analysts make of Microsoft", "tickers": ["MSFT"], "entitlement": "gold"},
}


def test_what_users_and_editors_choose_holds_on_every_path_and_outlasts_redis(site, give_model):
    give_model(site)
    site.configure("[batch]\nflush_seconds = 0.5\n")
    now = time.time()
    files = {
        "news": [{"id": id_, "published_at": now - 3600, **story} for id_, story in STORIES.items()],
        "trades": [{"user_id": user, "symbol": "AAPL", "side": "buy", "at": now} for user in ("ann", "bo")],
        "controls": [
            {"action": "preferences", "user_id": "ann", "entitlements": ["gold"], "alerts": "all"},
            {"action": "preferences", "user_id": "cy", "languages": ["en"]},
        ],
    }
    (site.folder / "events").mkdir()
    for name, records in files.items():
        (site.folder / "events" / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    site.run("publish", "events")
    desk, workers = Desk(site), [site.start("worker"), site.start("worker")]
    for worker in workers:
        worker.ready()

    def served(user):
        return [ids(worker.json(f"/v1/users/{user}/feed") or {"items": []}) for worker in workers]

    def has(user, *wanted):
        """Pushed, and from each worker."""
        desk.feed(user, lambda feed: set(ids(feed)) == set(wanted))
        wait_until(lambda: [set(one) for one in served(user)] == [set(wanted)] * 2, f"{wanted} over HTTP")

    has("ann", *STORIES)
    has("bo", "apple", "intel", "ford")
    desk.control("mute", user_id="cy", source="tabloid")
    has("cy", "apple", "ford")

    # Impressions bring no feed, and count for nothing but the order.
    desk.drain("trades", "controls", "news")
    desk.send("impressions", *[{"user_id": "bo", "article_ids": ["apple"], "at": now}] * 3)
    wait_until(lambda: [one[-1] for one in served("bo")] == ["apple"] * 2, "the ignored story to give way")
    desk.drain("impressions")
    assert ids(desk.feeds("bo")[-1])[0] == "apple"
    assert workers[0].json("/v1/users/bo/profile")["events"] == {"trades": 1, "clicks": 0}

    desk.control("pin", article_id="gold")
    desk.feed("ann", lambda feed: feed["items"][0]["reason"]["kind"] == "pinned")
    desk.control("pin", article_id="ford", symbol="AAPL", until=time.time() + 6)
    desk.feed("bo", lambda feed: (ids(feed)[0], feed["items"][0]["reason"]["kind"]) == ("ford", "pinned"))
    desk.feed("bo", lambda feed: all(item["reason"]["kind"] != "pinned" for item in feed["items"]))
    assert not any("gold" in ids(feed) for user in ("bo", "cy") for feed in desk.feeds(user))

    desk.news("minor", "Apple sponsors a school fair", tickers=["AAPL"])
    bankrupt = {"title": "Apple files for bankruptcy", "tickers": ["AAPL"], "published_at": time.time()}
    desk.send("news", {"id": "major", **bankrupt})
    wait_until(lambda: len(desk.alerts("ann")) == 2 and desk.alerts("bo"), "the alerts")
    assert [alert["article_id"] for alert in desk.alerts("bo")] == ["major"]
    desk.send("news", {"id": "major", **bankrupt, "entitlement": "gold"})
    [recall] = wait_until(lambda: desk.read("recalls")["bo"], "a recall")
    assert recall["cause"] == "restricted" and not desk.read("recalls")["ann"]
    has("bo", "apple", "intel", "ford", "minor")

    def chosen(user):
        profile = workers[1].json(f"/v1/users/{user}/profile")
        return profile and (profile["preferences"], profile["mutes"]["sources"])

    desk.control("erase", user_id="ann")
    wait_until(lambda: desk.feeds("ann")[-1] is None, "a tombstone")
    batch, archive = site.start("batch"), Archive(site.home / "archive")
    wait_until(lambda: {one.user_id for one in archive.events(1).preferences} == {"cy"}, "the archive")
    assert (batch.stop(), sum(len(rows) for _, rows in archive.stream(IMPRESSIONS))) == (0, 3)
    with Redis.from_url(site.settings.redis) as redis:
        redis.unlink(*redis.scan_iter(f"{site.settings.prefix}*", count=10_000))
    wait_until(lambda: chosen("cy") == ({"languages": ["en"]}, ["tabloid"]), "the repair")
    site.run("rebuild")
    wait_until(lambda: chosen("cy") == ({"languages": ["en"]}, ["tabloid"]), "the same after a rebuild")
    wait_until(lambda: workers[1].get("/v1/users/ann/profile")[0] == 404, "the erased user to stay erased")
    assert not {"gold", "major"} & set(served("ann")[1])
    desk.close()
    assert not any("Traceback" in worker.log for worker in workers)
