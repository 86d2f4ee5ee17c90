"""A neural reranker is trained by `train`, served from Kafka, and swapped like any other model."""

import json
import time

import pytest

from models.events.types import News
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from models.ranking.scoring.neural.inputs import RerankRequest
from models.registry.registry import Registry
from tests.cluster.events import trade
from tickerfeed.sample import SECURITIES, simulate, write_folder

SETTINGS = """
feed = { ranker = "dkn" }
neural = { epochs = 1 }
embedding = { dim = 16, walks = 2 }
linking = { tagger = false }
worker = { rerank_seconds = 600 }
"""
TITLES = {"n1": "Nvidia raises its forecast", "n2": "Pfizer ends a trial", "n3": "贵州茅台发布年报"}


def test_feeds_carry_the_scores_of_the_live_reranker(site):
    site.configure(SETTINGS)
    master, now = read_master(SECURITIES, None, MasterSettings()), time.time()
    past = simulate(master, users=30, articles=80, trades=100, clicks=200, start=now - 86400, hours=12)
    write_folder(past, site.folder / "past")
    news = [News(id, now - 60, title) for id, title in TITLES.items()]
    site.send(
        "news", [{"id": each.id, "published_at": each.published_at, "title": each.title} for each in news]
    )
    worker, served = site.start("worker"), []

    for dim in ("8", "12"):
        training = ["train", "--securities", SECURITIES, "--data", "past", "--force"]
        version = json.loads(site.run(*training, TICKERFEED_NEURAL__DIM=dim).stdout)["version"]
        worker.wait_until(lambda version=version: worker.metric("model_info", version=version), "the model")
        worker.wait_until(lambda: worker.metric("window_articles") == len(news), "the news")
        site.send("trades", [trade(f"user-{dim}", "NVDA")])
        feed = worker.wait_until(lambda dim=dim: site.feeds().get(f"user-{dim}"), "the feed")

        model = Registry(site.home / "models").load(version)
        (logits,) = model.reranker.score(
            [RerankRequest(f"user-{dim}", [], ["stock:NVDA"], model.linker.link(news))]
        )
        served.append({item["article_id"]: item["score"] for item in feed["items"]})
        assert feed["model"] == version
        assert served[-1] == pytest.approx(dict(zip(TITLES, logits.tolist(), strict=True)), abs=1e-3)
    assert served[0] != pytest.approx(served[1], abs=1e-3)
