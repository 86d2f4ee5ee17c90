import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from models.alerts.audience import Audience
from models.alerts.settings import AlertSettings

NO_STOCKS = np.zeros(0, np.int32)


def unit(vectors):
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def holdings(lists):
    return SimpleNamespace(
        held_starts=np.cumsum([0, *map(len, lists)], dtype=np.int32),
        held=np.array([stock for own in lists for stock in own], np.int32),
    )


def test_holders_come_first_then_only_close_neighbours():
    audience = Audience(3, AlertSettings(min_cosine=0.8))
    users = {
        "close holder": ([1, 0, 0], [7]),
        "far holder": ([0, 1, 0], [3, 7]),
        "neighbour": ([1, 0.3, 0], [3]),
        "acquaintance": ([1, 1, 0], []),
        "same low bits": ([0, 0, 1], [7 + 65536]),
    }
    vectors, held = zip(*users.values(), strict=True)
    audience.update(list(users), unit(vectors), holdings(held))
    assert audience.match(np.int32([7]), unit([1, 0, 0])) == (["close holder", "far holder"], ["neighbour"])


def test_holdings_outlast_a_model_and_vectors_do_not():
    audience = Audience(2, AlertSettings())
    audience.update(["ann", "bo"], np.float32([[1, 0], [1, 0]]), holdings([[0, 2], [1]]))
    audience.carry_over(3, np.int32([1, -1, 0]))
    assert audience.match(np.int32([1]), unit([1, 0, 0])) == (["ann"], [])
    audience.update(["bo"], np.float32([[1, 0, 0]]), holdings([[]]))
    assert audience.match(np.int32([0]), unit([1, 0, 0])) == (["ann"], ["bo"])


def test_vectors_go_even_if_the_next_model_has_as_many_dimensions():
    audience = Audience(2, AlertSettings())
    audience.update(["ann"], np.float32([[1, 0]]), holdings([[]]))
    audience.carry_over(2, NO_STOCKS)
    assert audience.match(NO_STOCKS, unit([1, 0])) == ([], [])


def test_no_vector_is_close_to_nothing():
    audience = Audience(2, AlertSettings(min_cosine=0.01))
    assert audience.match(np.int32([1]), unit([1, 0])) == ([], [])
    audience.update(["opted out", "reader"], np.float32([[0, 0], [1, 0]]), holdings([[], []]))
    assert audience.match(NO_STOCKS, unit([1, 0])) == ([], ["reader"])
    assert audience.match(NO_STOCKS, np.zeros(2, np.float32)) == ([], [])


@pytest.mark.parametrize("min_cosine", [0.5, 0.8, 0.95])
def test_neighbours_agree_with_the_exact_product(min_cosine):
    random = np.random.default_rng(0)
    story = unit(random.standard_normal(128))
    vectors = unit(story + random.uniform(0, 0.25, (20_000, 1)) * random.standard_normal((20_000, 128)))
    audience = Audience(128, AlertSettings(min_cosine=min_cosine))
    audience.update(list(map(str, range(20_000))), vectors, holdings([[]] * 20_000))

    found = np.array(audience.match(NO_STOCKS, story)[1], int)
    cosines = vectors @ story
    assert cosines[found].min() > min_cosine - 0.005
    assert np.isin(np.flatnonzero(cosines >= min_cosine), found).mean() > 0.99


def test_any_run_of_updates_and_removals_matches_a_plain_dictionary():
    random = np.random.default_rng(1)
    axes = np.eye(8, dtype=np.float32)
    audience, truth = Audience(8, AlertSettings()), {}
    for _ in range(200):
        ids = [f"u{number}" for number in random.integers(700, size=30)]  # With repeats: the last one wins.
        topics = random.integers(8, size=30)
        held = [random.choice(150, random.integers(9), replace=False).tolist() for _ in ids]
        audience.update(ids, axes[topics], holdings(held))
        truth.update(zip(ids, zip(topics, held, strict=True), strict=True))
        gone = [f"u{number}" for number in random.integers(700, size=10)]
        audience.remove(gone)
        truth = {id_: known for id_, known in truth.items() if id_ not in gone}

        stocks, topic = random.integers(150, size=2, dtype=np.int32), random.integers(8)
        holders, neighbours = audience.match(stocks, axes[topic])
        assert sorted(holders) == sorted(id_ for id_, (_, own) in truth.items() if set(own) & set(stocks))
        assert sorted(neighbours) == sorted({id_ for id_, (t, _) in truth.items() if t == topic} - {*holders})
    assert len(audience) == len(truth)


def test_memory_is_flat_while_users_come_and_go():
    audience, vectors = Audience(16, AlertSettings()), unit(np.ones((500, 16)))

    def churn(rounds):
        for round_ in rounds:
            ids = [f"{round_:04}-{number}" for number in range(500)]
            audience.update(ids, vectors, holdings([range(round_ % 7)] * 500))
            audience.remove(ids)
        return tracemalloc.get_traced_memory()[0]

    churn(range(10))
    tracemalloc.start()
    try:
        assert -churn(range(10, 30)) + churn(range(30, 130)) < 50_000
    finally:
        tracemalloc.stop()
