import numpy as np
import pytest

from batch.evaluation.scores import Outcomes, estimate


def test_the_figures_of_a_rank():
    outcomes = Outcomes(np.arange(3), np.ones(3, bool), np.array([1, 3, 0]))
    assert outcomes.hits.tolist() == [1, 1, 0]
    assert outcomes.gains.tolist() == [1, 0.5, 0]
    assert outcomes.reciprocal_ranks.tolist() == [1, 1 / 3, 0]


def test_the_interval_is_the_normal_one_for_independent_users():
    values = np.random.default_rng(0).normal(size=400)
    found = estimate(values, np.arange(400))
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)
    assert found.low < found.value == values.mean() < found.high


def test_more_clicks_by_the_same_users_do_not_narrow_it():
    values, users = np.random.default_rng(0).random(30), np.arange(30)
    once, often = estimate(values, users), estimate(values.repeat(50), users.repeat(50))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))
