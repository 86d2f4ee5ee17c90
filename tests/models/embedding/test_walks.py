import numpy as np
import pytest

from models.embedding.adjacency import adjacency
from models.embedding.sampling import alias_table
from models.embedding.walks import walks_from
from models.errors import InputError

# Two triangles, a square, a leaf, a loop, an edge given twice, and an edge of no weight.
EDGES = [(0, 1, 1), (1, 2, 3), (2, 0, 0.5), (2, 3, 2), (3, 0, 1), (3, 4, 4), (4, 5, 1), (5, 2, 1)]
EDGES += [(5, 6, 2), (4, 4, 1), (1, 0, 2), (1, 6, 0)]


def weight_matrix():
    weights = np.zeros((7, 7))
    for source, target, weight in EDGES:
        weights[source, target] = weights[target, source] = weights[source, target] + weight
    return weights


def assert_drawn_from(counts, weights):
    expected = counts.sum() * weights / weights.sum()
    assert not counts[weights == 0].any()
    assert np.all(np.abs(counts - expected) <= 4.5 * np.sqrt(expected) + 2)


@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.25, 0.25), (0.25, 4), (4, 0.25), (4, 4), (0.05, 1), (1e6, 1e6), (1, 1e-6)]
)
def test_each_step_has_node2vecs_probabilities(arrays_of, p, q):
    weights, origins = weight_matrix(), np.tile(np.arange(7, dtype=np.int32), 10_000)
    walks = walks_from(adjacency(*arrays_of(EDGES)), origins, 8, p, q, 0)

    for origin in range(7):
        assert_drawn_from(np.bincount(walks[origins == origin, 1], minlength=7), weights[origin])
    counts = np.zeros((7, 7, 7))
    np.add.at(counts, (walks[:, :-2], walks[:, 1:-1], walks[:, 2:]), 1)
    for previous, node in zip(*weights.nonzero(), strict=True):
        bias = np.where(weights[previous] > 0, 1, 1 / q)
        bias[previous] = 1 / p
        assert_drawn_from(counts[previous, node], weights[node] * bias)


def test_an_alias_table_holds_exactly_its_weights():
    random = np.random.default_rng(0)
    starts = np.cumsum([0, 1, 0, 2, 50, 1000])
    weights = (random.pareto(0.7, starts[-1]) + 1e-6).astype(np.float32)
    table = alias_table(weights, starts)
    mass = table["keep"] + np.bincount(table["other"], 1 - table["keep"], len(table))
    for own in map(slice, starts[:-1], starts[1:]):
        np.testing.assert_allclose(mass[own] / len(mass[own]), weights[own] / weights[own].sum(), atol=1e-6)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_an_impossible_weight_is_refused(arrays_of, weight):
    with pytest.raises(InputError, match="weights must be finite and not negative"):
        adjacency(*arrays_of([(0, 1, 1), (1, 2, weight)]))
