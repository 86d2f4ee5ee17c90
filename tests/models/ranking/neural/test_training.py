"""From a log to a feed, through the engine."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

from models.embedding.settings import EmbeddingSettings
from models.events.types import Log
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.scoring.neural.settings import NeuralSettings
from models.replay import Replay, in_time_order
from models.reranker_training import with_reranker
from models.training import fit
from tests.models.ranking.neural.planted import FEED, GRAPH, GROUPS, filler, jargon, planted_log


@pytest.fixture(scope="module")
def world():
    """The clue is in the body, which EEG reads and the default does not."""
    linker = train_linker(GRAPH, [], LinkingSettings(tagger=False))
    log = planted_log(lambda random, group: {"title": filler(random), "body": jargon(random, group, 6)})
    # Up to five hours late, so that the newest story is not the answer.
    clicks = [
        msgspec.structs.replace(click, at=click.at + 600 * (n * 7 % 30)) for n, click in enumerate(log.clicks)
    ]
    log = Log(linker.link(log.articles), [], sorted(clicks, key=lambda click: click.at))
    embedding = EmbeddingSettings(dim=16, walks=1, length=10)
    model = fit(GRAPH, linker, Log(), embedding, FEED, threads=1)
    settings = NeuralSettings(dim=24, learning_rate=0.01)
    return log, with_reranker(model, "eeg", log, settings, FEED, embedding=embedding, threads=1)


def test_a_network_that_sees_what_the_default_cannot_earns_a_weight(world):
    assert world[1].reranker.weight > 0


@pytest.mark.parametrize(("ranker", "low", "high"), [("default", 0, 0.5), ("eeg", 0.9, 1)])
def test_the_engine_serves_its_order(world, ranker, low, high):
    log, model = world
    replay = Replay(model, replace(FEED, ranker=ranker, size=3))
    for event in in_time_order(Log(log.articles, [], log.clicks[:500])):
        replay.add(event)
    group_of = {click.article_id: int(click.user_id.removeprefix("reader-")) % GROUPS for click in log.clicks}
    feeds = replay.feeds([f"reader-{n}" for n in range(40)])
    on_topic = [group_of[article] == n % GROUPS for n in range(40) for article in feeds.article_ids(n)]
    assert len(on_topic) == 120
    assert low <= np.mean(on_topic) <= high
