import pytest
import torch

from models.graph.core import CoreGraph
from models.graph.master import Master
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.settings import TRANSLATIONS
from models.ranking.scoring.neural.translation import entity_vectors, fit_translation, triples_of
from tests.models.ranking.neural.planted import (
    GRAPH,
    GROUPS,
    STOCKS,
    accuracy,
    filler,
    planted_log,
    stock,
    stories,
    trained,
)


def about(places):
    def story(random, group):
        entity = stock(group, random.choice(places))
        return {"title": f"{entity.removeprefix('stock:')} {filler(random)}", "entities": {entity: 1.0}}

    return story


def test_it_finds_a_link_that_only_the_graph_holds():
    """The candidates' stocks were never in the news. Only their industry ties them to what was read."""
    seen, unseen = about(range(8)), about(range(8, STOCKS))
    log = planted_log(seen)

    def ask(random, group, other):
        return RerankRequest(
            "u", stories(seen, [group] * 4, random), [], stories(unseen, [group, other], random)
        )

    assert accuracy(trained("dkn", log), ask) > 0.9
    assert accuracy(trained("dkn", log, without=("entities", "context")), ask) < 0.65


@pytest.mark.parametrize("name", TRANSLATIONS)
def test_a_translation_model_tells_each_stock_from_the_wrong_industries(name):
    torch.manual_seed(0)
    ends, relations = triples_of(GRAPH)
    model = fit_translation(name, len(GRAPH.ids), ends, relations, 16)
    members = torch.tensor([relation == "in_industry" for relation in GRAPH.relations])
    stocks, truth = ends[:, members]
    industries = truth.unique()
    gaps = [model(torch.stack([stocks, each.expand_as(stocks)]), relations[members]) for each in industries]
    assert len(industries) == GROUPS
    assert (industries[torch.stack(gaps).argmin(dim=0)] == truth).float().mean() > 0.95


def test_context_is_the_mean_of_the_neighbours():
    vectors, context = entity_vectors(GRAPH, "transd", 8)
    neighbours = [GRAPH.index["industry:trade1"], GRAPH.index["company:firm1x2"]]
    torch.testing.assert_close(context[GRAPH.index[stock(1, 2)]], vectors[neighbours].mean(dim=0))


def test_an_empty_graph_has_no_vectors():
    assert entity_vectors(CoreGraph.build(Master([])), "transr", 8)[0].shape == (0, 8)
