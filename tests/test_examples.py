"""The examples against a live worker, and what that worker sends against the schemas."""

import json
import sys
import time
from pathlib import Path

import pytest
from jsonschema import validate

from tests.harness import Service
from tickerfeed.sample import SECURITIES

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def worker(module_site):
    module_site.run("train", "--securities", SECURITIES)
    return module_site.start("worker").ready()


def start_example(site, name):
    site.services.append(Service([sys.executable, ROOT / "examples" / name], site.folder, site.env, None))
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
    site.send("news", [{"id": 1, "published_at": time.time(), "title": "Coca-Cola", "tickers": ["KO"]}])
    for topic in ("alerts", "dead-letters", "recommendations"):
        schema = json.loads((ROOT / "schemas" / f"{topic}.schema.json").read_text())
        for record in worker.wait_until(lambda role=topic: site.read(role.replace("-", "_")), topic):
            validate(record, schema)
