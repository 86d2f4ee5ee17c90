from random import Random

import pytest
import torch

from models.events.types import Article, Click, Log
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.user_graph import UserGraphs
from tests.models.ranking.neural.planted import (
    GROUPS,
    STOCKS,
    accuracy,
    by_history,
    filler,
    jargon,
    planted_log,
    stock,
    trained,
)

EVERY_STOCK = [stock(group, place) for group in range(GROUPS) for place in range(STOCKS)]


def about(random, stocks, at=1e6):
    """No word of it names them."""
    return Article(f"n{random.random()}", at, filler(random), entities=dict.fromkeys(stocks, 1.0))


@pytest.fixture(scope="module")
def log():
    """Each reader has a favourite stock, which is in most of their stories. Any other is there by chance."""
    random, news, clicks = Random(0), [], []
    for user in range(250):
        favourite = random.choice(EVERY_STOCK)
        for _ in range(6):
            first, *others = random.sample(EVERY_STOCK, random.randint(1, 2))
            story = about(random, [favourite if random.random() < 0.6 else first, *others], 100.0 * len(news))
            news.append(story)
            clicks.append(Click(f"reader-{user}", story.id, story.published_at + 60, story.id))
    return Log(news, [], clicks)


@pytest.fixture(scope="module")
def whole(log):
    return trained("eeg", log)


def test_it_follows_an_entity_shared_between_clicks(log, whole):
    """The user met both candidates' stocks, but one of them in several clicks."""

    def ask(random, *_):
        shared, once, *others = random.sample(EVERY_STOCK, 6)
        pairs = zip(random.sample([shared, shared, shared, once], 4), others, strict=True)
        history = [about(random, pair) for pair in pairs]
        return RerankRequest("u", history, [], [about(random, [shared]), about(random, [once])])

    assert accuracy(whole, ask) > 0.85
    assert accuracy(trained("eeg", log, without=("graph",)), ask) < 0.6


def test_the_edges_between_mentions_do_more_than_a_count(log, whole, monkeypatch):
    """One stock is half of two stories and the other all of one, so pooling cannot favour the first."""

    def ask(random, *_):
        shared, once, first, second = random.sample(EVERY_STOCK, 4)
        clicks = random.sample([[shared, first], [second, shared], [once]], 3)
        history = [about(random, stocks) for stocks in clicks]
        return RerankRequest("u", history, [], [about(random, [shared]), about(random, [once])])

    with_edges = accuracy(whole, ask)
    monkeypatch.setattr(UserGraphs, "from_other_mentions", lambda _, mentions: torch.zeros_like(mentions))
    assert with_edges > accuracy(trained("eeg", log), ask) + 0.15


def test_it_reads_past_the_abstract():
    def story(random, group):
        return {"title": filler(random), "body": f"{'preamble ' * 32} {jargon(random, group, 4)}"}

    assert accuracy(trained("eeg", planted_log(story)), by_history(story)) > 0.9


def test_edges_stay_within_one_user():
    present = torch.tensor([[True, True, True], [False, True, True]])
    graphs = UserGraphs(present, torch.tensor([[7, 8], [0, 0], [7, 0], [7, 0], [9, 0]]))
    articles, mentions = torch.arange(1.0, 6)[:, None], torch.arange(10.0, 60, 10)[:, None]
    assert graphs.entities.tolist() == [7, 8, 7, 7, 9]
    assert graphs.from_previous(articles).flatten().tolist() == [0, 1, 2, 0, 4]
    assert graphs.from_article(articles).flatten().tolist() == [1, 1, 3, 4, 5]
    assert graphs.from_other_mentions(mentions).flatten().tolist() == [30, 0, 10, 0, 0]
    assert graphs.pooled(mentions).flatten().tolist() == [15, 0, 30, 40, 50]
