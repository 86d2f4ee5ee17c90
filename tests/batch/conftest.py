"""A small simulated market and a model of it, trained once."""

import pytest

from batch.recipe import Recipe
from models.embedding.settings import EmbeddingSettings
from models.events.types import Log
from models.graph.core import CoreGraph
from models.news.linking.settings import LinkingSettings
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.settings import FeedSettings
from tickerfeed.sample import simulate, simulated_master

START = 1_772_409_600.0  # 2026-03-02


@pytest.fixture(scope="session")
def recipe():
    embedding = EmbeddingSettings(dim=16, walks=10, length=20, window=5)
    return Recipe(LinkingSettings(tagger=False), embedding, FeedSettings(), NeuralSettings(), threads=1)


@pytest.fixture(scope="session")
def master():
    return simulated_master(120)


@pytest.fixture(scope="session")
def events(master):
    """Four days."""
    return simulate(master, users=80, articles=400, trades=500, clicks=700, start=START, hours=96)


@pytest.fixture(scope="session")
def graph(master):
    return CoreGraph.build(master)


@pytest.fixture(scope="session")
def linker(recipe, graph):
    return recipe.linker(graph, [])


@pytest.fixture(scope="session")
def log(events, linker):
    return Log(linker.link(events.news), events.trades, events.clicks)


@pytest.fixture(scope="session")
def model(recipe, graph, linker, log):
    """Trained on the first three days."""
    return recipe.model(graph, linker, log.before(START + 72 * 3600))
