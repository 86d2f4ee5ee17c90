import itertools
import tracemalloc

import numpy as np
import pytest
from gensim.models import Word2Vec

from benchmarks.graphs import Graph, china, edge_auc, hold_out
from models.embedding import node2vec as trainer
from models.embedding.adjacency import adjacency
from models.embedding.node2vec import Diverged, node2vec
from models.embedding.settings import EmbeddingSettings
from models.embedding.walks import walks_from
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from tickerfeed.sample import RELATIONS, SECURITIES

USUAL = EmbeddingSettings()


def cosines(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit @ unit.T


def assert_apart(vectors, groups, by=0.3):
    """Every pair in one group is closer than any pair across two."""
    together = np.equal.outer(groups, groups)
    assert cosines(vectors)[together].min() > cosines(vectors)[~together].max() + by


def clique(nodes):
    return list(itertools.combinations(nodes, 2))


def sparse_communities():
    """800 nodes in 40 communities, each with a hub, and one edge in five astray."""
    random = np.random.default_rng(0)
    sources = np.tile(np.arange(800), 3)
    groups = np.where(random.random(2400) < 0.2, random.integers(40, size=2400), sources % 40)
    targets = groups + 40 * (20 * random.random(2400) ** 3).astype(int)
    apart = sources != targets
    return Graph(
        800, sources[apart].astype(np.int32), targets[apart].astype(np.int32), np.ones(apart.sum(), "f")
    )


def test_held_out_edges_are_found_as_well_as_by_gensims_trainer():
    graph, held = hold_out(sparse_communities(), share=0.2)
    settings = EmbeddingSettings(dim=32, length=40, epochs=1)
    origins = np.random.default_rng(0).permutation(np.tile(np.arange(800, dtype=np.int32), settings.walks))
    walks = walks_from(adjacency(*graph), origins, settings.length, 1, 1, 0)
    theirs = Word2Vec(walks.astype(str).tolist(), vector_size=32, window=10, sg=1, epochs=1, workers=1)

    reference = edge_auc(theirs.wv[list(map(str, range(800)))], held)
    assert reference > 0.75
    assert edge_auc(node2vec(*graph, settings, threads=2), held) > reference - 0.01


def test_the_a_share_graph_does_not_diverge(real_data):
    graph, held = hold_out(china(real_data))
    assert edge_auc(node2vec(*graph, EmbeddingSettings(walks=3), threads=1), held) > 0.8


@pytest.mark.parametrize("size", [3, 4, 10])
def test_two_small_cliques_with_a_bridge_come_apart(arrays_of, size):
    edges = [*clique(range(size)), *clique(range(size, 2 * size)), (0, size)]
    assert_apart(node2vec(*arrays_of(edges), USUAL, threads=1), np.arange(2 * size) // size)


def test_weights_alone_can_make_the_groups(arrays_of):
    edges = [(a, b, 50 if a // 6 == b // 6 else 1) for a, b in clique(range(18))]
    assert_apart(node2vec(*arrays_of(edges), USUAL, threads=1), np.arange(18) // 6)


@pytest.mark.parametrize("p", [0.25, 4])
def test_stars_stay_bounded_and_apart(arrays_of, p):
    edges = [(leaf % 3, leaf) for leaf in range(3, 900)] + [(0, 1), (1, 2)]
    vectors = node2vec(*arrays_of(edges), EmbeddingSettings(p=p), threads=2)
    assert np.linalg.norm(vectors, axis=1).max() < 25
    assert_apart(vectors, np.arange(900) % 3)


def test_a_bipartite_graph_puts_users_by_their_stocks(arrays_of):
    random = np.random.default_rng(0)
    edges = [(user, user % 4 + 4 * random.integers(3)) for user in range(12, 400) for _ in range(2)]
    vectors = node2vec(*arrays_of(edges), USUAL, threads=2)
    assert np.linalg.norm(vectors, axis=1).max() < 25
    assert_apart(vectors, np.arange(400) % 4)


def test_in_the_sample_market_a_stocks_nearest_stock_shares_its_sector():
    core = CoreGraph.build(read_master(SECURITIES, RELATIONS, MasterSettings()))
    vectors = node2vec(len(core.ids), core.sources, core.targets, core.weights, USUAL, threads=1)
    stocks = [core.index[f"stock:{security.symbol}"] for security in core.master.securities]
    sectors = np.array([security.industry[0] for security in core.master.securities])
    nearest = (cosines(vectors[stocks]) - np.eye(len(stocks))).argmax(axis=1)
    assert (sectors[nearest] == sectors).mean() > 0.85


@pytest.mark.parametrize(
    "settings",
    [
        EmbeddingSettings(dim=1),
        EmbeddingSettings(dim=50, length=2, window=1),
        EmbeddingSettings(length=700, window=300, walks=2),
        EmbeddingSettings(dim=8, epochs=30),
    ],
)
def test_any_settings_give_finite_vectors_and_zeros_where_there_is_no_edge(arrays_of, settings):
    vectors = node2vec(*arrays_of([(1, 2), (2, 3), (5, 5), (3, 4, 0)], nodes=7), settings)
    assert vectors.shape == (7, settings.dim)
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).tolist() == [False, True, True, True, False, True, False]


def test_a_graph_without_edges_gives_zeros(arrays_of):
    assert not node2vec(*arrays_of([], nodes=3), USUAL).any()


def test_one_thread_repeats_exactly():
    first, again, other = (
        node2vec(*sparse_communities(), EmbeddingSettings(walks=2), threads=1, seed=seed)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_memory_does_not_grow_with_the_walks():
    graph, peaks = sparse_communities(), []
    for walks in (1, 1, 30):
        tracemalloc.start()
        node2vec(*graph, EmbeddingSettings(dim=16, walks=walks), threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("damage", [1e4, np.nan])
def test_runaway_norms_are_refused(arrays_of, monkeypatch, damage):
    def run_away(model, *_):
        model.outputs[1] = damage

    monkeypatch.setattr(trainer, "train", run_away)
    with pytest.raises(Diverged, match="diverged"):
        node2vec(*arrays_of(clique(range(4))), USUAL)


@pytest.mark.parametrize("bad", [{"dim": 0}, {"length": 1}, {"p": 0}, {"q": float("nan")}, {"walks": -1}])
def test_a_setting_out_of_range_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be from"):
        EmbeddingSettings(**bad)
