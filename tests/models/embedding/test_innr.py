import numpy as np
import pytest

from models.embedding.innr import innr_vectors


def innr(vectors, entities, weights=None, strategy=3, trim=0.25):
    weights = np.ones(len(entities)) if weights is None else weights
    starts = np.array([0, len(entities)], np.int32)
    return innr_vectors(np.float32(vectors), starts, np.int32(entities), np.float32(weights), strategy, trim)[
        0
    ]


def unit(vector):
    return pytest.approx(np.array(vector) / np.linalg.norm(vector), abs=1e-5)


POINTS = [[1, 0], [1, 0.2], [1, 0.5], [-9, 9]]


def test_the_three_strategies():
    assert innr(POINTS, range(4), strategy=1) == unit([-6, 9.7])
    assert innr(POINTS, range(4), strategy=2) == unit([1, 0.2])
    assert innr(POINTS, range(4), strategy=3) == unit([3, 0.7])


def test_the_share_to_drop_rounds_down():
    assert innr(POINTS, [0, 1, 3]) == unit([-7, 9.2])


def test_weights_count_in_the_mean_but_not_in_the_distances():
    assert innr(POINTS, range(4), [1, 1, 8, 100]) == unit([10, 4.2])


def test_a_tie_breaks_by_entity_whatever_the_order():
    assert innr(POINTS, [3, 0], strategy=2) == unit([1, 0])
    assert innr(POINTS, [0, 3], strategy=2) == unit([1, 0])


@pytest.mark.parametrize("strategy", [1, 2, 3])
def test_no_entity_gives_zeros(strategy):
    assert not innr(POINTS, [], strategy=strategy).any()
