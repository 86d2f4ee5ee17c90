"""What is wrong with one record is that record's problem alone, and can be put right later."""

import base64
import json
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.cluster.events import article_ids, click, counts, story, trade

THEIR_TOPICS = '[topics]\nnews = "wire"\ntrades = "fills"\n'
THEIR_FIELDS = """
[events]
time_zone = "Asia/Shanghai"
news = { id = "", title = "story.headline", published_at = "story.time", tickers = "codes" }
trades = { user_id = "account.no", symbol = "code", side = "bs", at = "time" }
sides = { "1" = "buy", "2" = "sell" }
"""


@pytest.fixture(scope="module")
def site(module_site, give_model):
    give_model(module_site)
    module_site.configure(THEIR_TOPICS)
    return module_site


def encoded(event):
    return event if isinstance(event, bytes) else json.dumps(event).encode()


def test_bad_records_become_dead_letters_and_the_stream_goes_on(site):
    worker = site.start("worker")
    bad = {
        "news": [
            (b"\xff\x00garbage", "JSON"),
            (b"null", "null|object"),
            (story("wrong-type", ["Apple"]), "title"),
            (story("impossible", "Apple", published_at="2026-02-30T25:00:00Z"), "published_at"),
            (story("future", "Apple", published_at=time.time() + 3650 * 86400), "ahead|future"),
            (story("oversized", "Apple", body="x" * 600_000), "512"),
            (story("huge", "Apple", body="x" * 3_000_000), "512"),
        ],
        "trades": [(trade("ann", "AAPL", side="borrow"), "side"), (trade("ann", None), "symbol")],
        "clicks": [(click("ann", "good", at="2999-01-01T00:00:00Z"), "ahead|future")],
        "controls": [({"action": "explode"}, "action")],
    }
    for role, records in bad.items():
        site.send(role, [None, *(encoded(record) for record, _ in records)])
    site.send("news", [story("good", "Apple raises its dividend", age=48 * 3600)])
    site.send("trades", [trade("ann", "AAPL"), trade("ann", "ZZZZQ")])
    site.send("clicks", [click("ann", "never-published")])

    expected = {(role, encoded(record)): cause for role, records in bad.items() for record, cause in records}
    worker.ready().wait_until(
        lambda: worker.metric("dead_letters_total") == len(expected), "the dead letters"
    )
    letters = {(each["topic"], base64.b64decode(each["value"])): each for each in site.read("dead_letters")}
    assert len(letters) == len(expected)
    for (role, value), cause in expected.items():
        letter = letters[site.cluster.topic(role), value]
        assert any(word in letter["error"] for word in cause.split("|")), letter["error"]
        assert (letter["partition"], letter["offset"], value) in [
            (record.partition, record.offset, record.value) for record in site.records(role)
        ]

    # The far-future story did not move the window off a story of two days ago.
    worker.wait_until(lambda: article_ids(site.feeds().get("ann")) == ["good"], "the feed")
    worker.wait_until(lambda: counts(worker, "ann") == (2, 1), "the unknown symbol and article")
    assert worker.json("/v1/users/ann/profile")["holdings"] == ["AAPL", "ZZZZQ"]


def test_their_own_format_is_refused_then_mapped_and_redriven_once(site):
    worker = site.services[-1] if site.services else site.start("worker").ready()
    refused = worker.metric("dead_letters_total")
    # With no zone, and read as UTC, this would be hours ahead.
    when = f"{datetime.now(ZoneInfo('Asia/Shanghai')) - timedelta(minutes=30):%Y-%m-%d %H:%M:%S}"
    fill = {"account": {"no": 8001}, "code": "SH600519", "bs": "1", "time": when}
    site.send(
        "news", [{"story": {"headline": "公司发布年度分红方案", "time": when}, "codes": "600519,000858"}]
    )
    site.send("trades", [fill, fill])  # Alike, with no ids: two fills.
    worker.wait_until(lambda: worker.metric("dead_letters_total") == refused + 3, "the dead letters")
    assert worker.stop() == 0

    site.configure(THEIR_TOPICS + THEIR_FIELDS)
    worker = site.start("worker")
    assert json.loads(site.run("redrive").stdout) == {"sent": refused + 3, "skipped": 0}
    worker.ready().wait_until(lambda: counts(worker, 8001) == (2, 0), "the fills")
    site.run("redrive", "--all")
    worker.wait_until(lambda: worker.metric("duplicates_total") >= 2, "the fills again")
    assert counts(worker, 8001) == (2, 0)

    def titles():
        return [item["title"] for item in site.feeds()["8001"]["items"]]

    worker.wait_until(lambda: titles()[:1] == ["公司发布年度分红方案"], "the story")
    assert titles().count("公司发布年度分红方案") == 1
