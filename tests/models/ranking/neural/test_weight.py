import numpy as np
import pytest

from models.ranking.scoring.neural.weight import best_weight, gains


def lists(share):
    """Clicks that follow the default's score plus `share` of the network's."""
    random = np.random.default_rng(0)
    default, neural = random.standard_normal((2, 2000, 30), dtype=np.float32)
    return default, neural, (default + share * neural + random.gumbel(size=default.shape)).argmax(axis=1)


def test_the_weight_is_near_the_planted_one():
    assert 0.35 <= best_weight(*lists(0.75), size=10) <= 1


@pytest.mark.parametrize("share", [0, -1])
def test_a_network_that_adds_nothing_gets_no_weight(share):
    assert best_weight(*lists(share), size=10) == 0


def test_a_gain_too_small_to_show_in_ndcg_still_earns_a_weight():
    assert 0 < best_weight(*lists(0.15), size=10) <= 0.2


def test_padding_and_clicks_on_no_list_are_left_out():
    default, neural, clicked = lists(0.75)
    default[:, -5:], clicked[clicked >= 25] = -np.inf, -1
    assert 0.35 <= best_weight(default, neural, clicked, size=10) <= 1


def test_a_few_clicks_prove_nothing():
    assert best_weight(*(part[:10] for part in lists(2)), size=10) == 0


def test_ties_misses_and_low_ranks_gain_less():
    scores = np.array([[3, 2, 1], [1, 1, 0], [3, 2, 1], [3, 2, 1]], dtype=np.float32)
    assert gains(scores, np.array([0, 0, 2, -1]), size=2) == pytest.approx([1, 1 / np.log2(3), 0, 0])
