"""The examples against a live worker, and what that worker sends against the schemas."""

import json
import sys
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from jsonschema import validate

from tests.harness import Service
from tests.streams.http.app import distinct_words
from tickerfeed.sample import SECURITIES

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def worker(module_site):
    module_site.run("train", "--securities", SECURITIES)
    return module_site.start("worker").ready()


def start_example(site, name, *arguments, **env):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    site.services.append(Service(command, site.folder, site.env | env, None))
    return site.services[-1]


def test_the_consumer_prints_the_feed_that_the_producer_caused(module_site, worker):
    consumer = start_example(module_site, "consumer.py")
    assert start_example(module_site, "producer.py").wait() == 0
    line = "'example-user': '[Simulated] Apple raises its dividend' (You hold Apple)"
    consumer.wait_until(lambda: line in consumer.log, "the feed")


def test_every_output_fits_its_schema(module_site, worker):
    site = module_site
    site.send("trades", [{"user_id": 7, "symbol": "KO", "side": "buy", "at": time.time()}, b"garbage"])
    worker.wait_until(lambda: "7" in site.feeds(), "a feed")
    title = "Coca-Cola files for bankruptcy"  # Important enough for an alert.
    site.send("news", [{"id": 1, "published_at": time.time(), "title": title, "tickers": ["KO"]}])
    for topic in ("alerts", "dead-letters", "recommendations"):
        schema = json.loads((ROOT / "schemas" / f"{topic}.schema.json").read_text())
        for record in worker.wait_until(lambda role=topic: site.read(role.replace("-", "_")), topic):
            validate(record, schema)


def test_the_client_pages_a_feed_and_reports_what_it_showed_and_opened(module_site, worker):
    site, user = module_site, "a/b 用户"
    site.send(
        "news",
        [{"id": f"p{n}", "published_at": time.time(), "title": distinct_words(n)} for n in range(1, 13)],
    )
    worker.wait_until(lambda: len(worker.json("/v1/users/u/feed?limit=99")["items"]) >= 12, "the news")
    client = start_example(site, "client.py", user, "2", TICKERFEED_HTTP=worker.http, no_proxy="127.0.0.1")
    assert client.wait() == 0, client.log
    shown = {one["feed_id"]: one["article_ids"] for one in site.read("impressions")}
    assert len(shown) == 2 and len({id_ for page in shown.values() for id_ in page}) == 10
    assert {one["feed_id"]: one["article_id"] for one in site.read("clicks")} == {
        id_: page[0] for id_, page in shown.items()
    }
    profile = f"/v1/users/{quote(user, safe='')}/profile"
    worker.wait_until(lambda: (worker.json(profile) or {}).get("articles_read") == 2, "the clicks")
    assert not [letter for letter in site.read("dead_letters") if "impressions" in letter["topic"]]
