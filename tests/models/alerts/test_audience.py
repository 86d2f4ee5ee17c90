import tracemalloc

import numpy as np
import pytest

from models.alerts.audience import Audience

NO_STOCKS = np.zeros(0, np.int64)


def unit(vectors):
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def keys(stocks):
    return np.array(stocks, np.int64) << 32


def put(audience, user_ids, vectors, held):
    starts = np.cumsum([0, *map(len, held)], dtype=np.int32)
    audience.put_holdings(user_ids, starts, keys([stock for own in held for stock in own]))
    audience.put_vectors(user_ids, vectors)


def test_holders_come_first_then_only_close_neighbours():
    audience = Audience()
    users = {
        "neighbour": ([1, 0.3, 0], [3]),
        "close holder": ([1, 0, 0], [7]),
        "far holder": ([0, 1, 0], [3, 7]),
        "acquaintance": ([1, 1, 0], []),
        "same low bits": ([0, 0, 1], [7 + 65536]),
    }
    vectors, held = zip(*users.values(), strict=True)
    put(audience, list(users), unit(vectors), held)
    assert audience.match(keys([7]), unit([1, 0, 0]), 0.8) == ["close holder", "far holder", "neighbour"]


def test_holdings_outlast_a_model_and_vectors_do_not():
    audience = Audience()
    put(audience, ["holder", "neighbour"], np.float32([[1, 0], [1, 0]]), [[0, 2], [1]])
    audience.drop_vectors()
    assert audience.match(keys([2]), unit([1, 0, 0]), 0.8) == ["holder"]
    audience.put_vectors(["neighbour"], np.float32([[1, 0, 0]]))
    assert audience.match(keys([2]), unit([1, 0, 0]), 0.8) == ["holder", "neighbour"]


def test_a_second_search_can_be_limited_to_users_who_have_changed():
    audience = Audience()
    put(audience, ["early"], np.float32([[1, 0]]), [[1]])
    revision = audience.revision
    put(audience, ["late"], np.float32([[1, 0]]), [[1]])
    assert audience.match(keys([1]), unit([1, 0]), 0.8, revision) == ["late"]


def test_no_vector_is_close_to_nothing():
    audience = Audience()
    assert audience.match(keys([1]), unit([1, 0]), 0.01) == []
    put(audience, ["opted out", "reader"], np.float32([[0, 0], [1, 0]]), [[], []])
    assert audience.match(NO_STOCKS, unit([1, 0]), 0.01) == ["reader"]
    assert audience.match(NO_STOCKS, np.zeros(2, np.float32), 0.01) == []


@pytest.mark.parametrize("min_cosine", [0.5, 0.8, 0.95])
def test_neighbours_agree_with_the_exact_product(min_cosine):
    random = np.random.default_rng(0)
    story = unit(random.standard_normal(128))
    vectors = unit(story + random.uniform(0, 0.25, (20_000, 1)) * random.standard_normal((20_000, 128)))
    audience = Audience()
    put(audience, list(map(str, range(20_000))), vectors, [[]] * 20_000)

    found = np.array(audience.match(NO_STOCKS, story, min_cosine), int)
    cosines = vectors @ story
    assert cosines[found].min() > min_cosine - 0.005
    assert np.isin(np.flatnonzero(cosines >= min_cosine), found).mean() > 0.99


def test_any_run_of_updates_and_removals_matches_a_plain_dictionary():
    random = np.random.default_rng(1)
    axes = np.eye(8, dtype=np.float32)
    audience, truth = Audience(), {}
    for _ in range(200):
        ids = [f"u{number}" for number in random.integers(700, size=30)]  # With repeats: the last one wins.
        topics = random.integers(8, size=30)
        held = [random.choice(150, random.integers(9), replace=False).tolist() for _ in ids]
        put(audience, ids, axes[topics], held)
        truth.update(zip(ids, zip(topics, held, strict=True), strict=True))
        gone = [f"u{number}" for number in random.integers(700, size=10)]
        audience.remove(gone)
        truth = {id_: known for id_, known in truth.items() if id_ not in gone}

        stocks, topic = random.integers(150, size=2, dtype=np.int32), random.integers(8)
        found = audience.match(keys(stocks), axes[topic], 0.8)
        holders = {id_ for id_, (_, own) in truth.items() if set(own) & set(stocks)}
        assert sorted(found[: len(holders)]) == sorted(holders)
        assert sorted(found[len(holders) :]) == sorted(
            {id_ for id_, (t, _) in truth.items() if t == topic} - holders
        )
    assert len(audience) == len(truth)


def test_memory_is_flat_while_users_come_and_go():
    audience, vectors = Audience(), unit(np.ones((500, 16)))

    def churn(rounds):
        for round_ in rounds:
            ids = [f"{round_:04}-{number}" for number in range(500)]
            put(audience, ids, vectors, [range(round_ % 7)] * 500)
            audience.remove(ids)
        return tracemalloc.get_traced_memory()[0]

    churn(range(10))
    tracemalloc.start()
    try:
        assert -churn(range(10, 30)) + churn(range(30, 130)) < 50_000
    finally:
        tracemalloc.stop()
