import torch

from models.neural.reranker import Request
from models.neural.user_graph import UserGraphs
from tests.models.neural.planted import (
    accuracy,
    by_history,
    filler,
    jargon,
    planted_log,
    stock,
    stories,
    trained,
)


def test_it_follows_an_entity_shared_between_clicks():
    """No text names the entities. The user met both candidates' stocks, but one of them in several clicks."""

    def story(random, group):
        return {
            "title": filler(random),
            "entities": {stock(group, 0): 1.0, stock(0, random.randrange(1, 9)): 0.5},
        }

    def ask(random, shared, once):
        history = stories(story, random.sample([shared, shared, shared, once], 4), random)
        return Request("u", history, [], stories(story, [shared, once], random))

    log = planted_log(story)
    assert accuracy(trained("eeg", log), ask) > 0.75
    assert accuracy(trained("eeg", log, without=("graph",)), ask) < 0.6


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
