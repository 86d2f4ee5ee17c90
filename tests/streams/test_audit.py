"""The audit trail and an experiment through the real commands, with two workers and kill -9."""

import json
import time
from collections import Counter
from contextlib import closing

import polars as pl

from batch.archive.archive import Archive
from models.experiments.assignment import Experiments
from models.registry.registry import Registry
from tests.harness import wait_until
from tests.streams.desk import Desk, ids
from tickerfeed.audit_trail import audit_archive

SETTINGS = """
[batch]
flush_seconds = 0.2
[alerts]
level = "all"
[experiments.size]
control = { share = 0.4, size = 12 }
duel = { share = 0.3, interleave = "newest" }
own = { share = 0.3, holdout = true }
"""


def shown(feed):
    return [
        {name: item[name] for name in ("article_id", "title", "score", "reason")} for item in feed["items"]
    ]


def test_the_trail_is_complete_after_kills_and_obeys_erase(site, model, pytestconfig):
    def audit(user, *options):
        done = site.run("audit", user, *options)
        assert "warning" not in done.stderr
        return list(map(json.loads, done.stdout.splitlines()))

    def archived():
        return pl.concat([pl.DataFrame(schema={"user_id": pl.String, "feed_id": pl.String}), *rows()])

    def rows():
        for day in archive.days():
            with archive.reading(day) as frame:
                yield frame.select("user_id", "feed_id").collect()

    site.configure(SETTINGS)
    Registry(site.home / "models").publish(model)
    archive, users = audit_archive(site.settings), [f"u{number}" for number in range(30)]
    with closing(Desk(site)) as desk:
        workers, batch = [site.start("worker"), site.start("worker")], site.start("batch")
        desk.news("old", "Microsoft opens a data centre", age=7200, tickers=["MSFT"])
        served = []
        for turn in range(6 if pytestconfig.getoption("--long") else 1):
            for worker in workers:
                worker.ready()
            for user in users:
                desk.trade(user, "AAPL")
            wait_until(lambda: batch.metric("audit_records_total", topic="recommendations"), "a first flush")  # noqa: B023
            for user in users * 5:
                desk.trade(user, "MSFT")
            served.append(workers[0].json("/v1/users/u0/feed"))
            for service in (workers.pop(0), batch):
                service.kill_with_children()
            if pytestconfig.getoption("--long") and turn < 5:
                workers, batch = [*workers, site.start("worker")], site.start("batch")

        desk.drain("trades")
        desk.news("n1", "Apple recalls a charger", tickers=["AAPL"])
        [alert] = wait_until(lambda: desk.alerts("u0"), "the alert")
        desk.feed("u0", lambda feed: "n1" in ids(feed))
        desk.send("news", {"id": "n1", "retracted": True})
        wait_until(lambda: desk.read("recalls")["u0"], "the recall")
        last = desk.feed("u0", lambda feed: "n1" not in ids(feed))

        trail = audit("u0")  # The batch worker is down, so its end comes from the topics.
        of_kind = lambda kind: [entry for entry in trail if entry["kind"] == kind]  # noqa: E731
        for kind, sent in (("feed", desk.feeds("u0")), ("served", served)):
            assert {
                one["feed_id"]: (one["model"], one["variant"], one["items"]) for one in of_kind(kind)
            } == {one["feed_id"]: (one["model"], one["variant"], shown(one)) for one in sent}
        assert [(one["alert_id"], one["items"][0]["title"]) for one in of_kind("alert")] == [
            (alert["id"], "Apple recalls a charger")
        ]
        assert [(one["alert_id"], one["cause"]) for one in of_kind("recall")] == [(alert["id"], "retracted")]

        batch = site.start("batch")
        pushed = {feed["feed_id"] for user in users for feed in desk.feeds(user)}
        batch.wait_until(lambda: pushed <= set(archived()["feed_id"]), "every feed")
        at = next(entry["at"] for entry in trail if entry.get("feed_id") == last["feed_id"])
        assert audit("u0", "--from", at, "--to", at) == [entry for entry in trail if entry["at"] == at]

        variant_of = Experiments(site.settings.experiments).variant_of
        assert all(feed["variant"] == variant_of(user) for user in users for feed in desk.feeds(user))
        assert {one["variant"] for one in served} == {"size/control"}
        held = [user for user in users if variant_of(user) == "size/own"]
        for feed in (desk.feed(held[0]), workers[0].json(f"/v1/users/{held[0]}/feed")):
            assert (feed["holdout"], feed["items"], feed.get("next")) == (True, [], None)
        desk.click("u0", "old")
        batch.wait_until(lambda: Archive(site.home / "archive").events(1).clicks, "the click")
        lines = [line.split() for line in site.run("experiments", "report", "size").stdout.splitlines()]
        counts = {line[0]: (int(line[1]), int(line[3])) for line in lines[2:5]}
        sizes = Counter(variant_of(user).removeprefix("size/") for user in users)
        assert counts == {name: (size, int(name == "control")) for name, size in sizes.items()}

        desk.control("erase", user_id="u0", at=time.time())
        batch.wait_until(lambda: set(archived()["user_id"]) == set(users[1:]), "the erasure")
        assert audit("u0") == []
