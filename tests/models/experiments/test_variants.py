"""Who gets which variant, and what its feeds are."""

from collections import Counter

import numpy as np
import pytest

from models.errors import InputError
from models.experiments.assignment import Experiments
from models.experiments.interleaving import interleave
from models.experiments.settings import VariantSettings
from models.ranking.request import Request
from models.ranking.settings import FeedSettings
from models.replay import Replay
from streams.feeds.encoding import decode_feeds
from tests.models.planted import model, one_each
from tickerfeed.settings import load_settings

USERS = [f"u{number}" for number in range(20_000)]


def assigned(**experiments):
    settings = {
        name: {v: VariantSettings(share) for v, share in own.items()} for name, own in experiments.items()
    }
    return list(map(Experiments(settings).variant_of, USERS))


def test_shares_hold_and_a_later_experiment_takes_from_the_rest():
    counts = Counter(assigned(one={"a": 0.1, "b": 0.3}, two={"a": 0.5}))
    expected = {"one/a": 0.1, "one/b": 0.3, "two/a": 0.3, None: 0.3}
    assert {name: count / len(USERS) for name, count in counts.items()} == pytest.approx(expected, abs=0.01)


def test_raising_the_shares_moves_nobody_and_another_name_draws_anew():
    small, large = assigned(one={"a": 0.1, "b": 0.1}), assigned(one={"b": 0.5, "a": 0.5})
    assert all(before in (None, after) for before, after in zip(small, large, strict=True))
    other = assigned(two={"a": 0.5, "b": 0.5})
    assert np.mean([x[-1] == y[-1] for x, y in zip(large, other, strict=True)]) == pytest.approx(
        0.5, abs=0.015
    )


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ("a = {share = 0.6}\nb = {share = 0.6}", "shares of x add up to 1.2"),
        ('a = {share = 0.5, ranker = "best"}', "experiments.x.a: ranker must be one of"),
        ('a = {share = 0.5, rankr = "newest"}', "experiments.x.a.rankr"),
        ("a = {share = 0.5, holdout = true, size = 3}", "a holdout gets no items"),
        ('"a/b" = {share = 0.5}', "the name 'a/b'"),
        ('a = {share = 0.5, ranker = "dkn", interleave = "eeg"}', "one reranker"),
    ],
)
def test_bad_settings_are_named(tmp_path, variants, message):
    (tmp_path / "tickerfeed.toml").write_text(f"[experiments.x]\n{variants}")
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path, {})


def feed(**variant):
    experiments = Experiments({"x": {"v": VariantSettings(1, **variant)}})
    replay = Replay(model(), FeedSettings(), experiments=experiments)
    for article in one_each():
        replay.add(article)
    return decode_feeds(replay.engine.recommend(Request({"u": b""}, variant="x/v")))[0]


def test_a_feed_says_how_it_was_made():
    short, held, mixed = feed(size=3), feed(holdout=True), feed(interleave="random")
    assert (short.variant, len(short.items), short.holdout, short.rerank_skipped) == ("x/v", 3, False, False)
    assert (held.items, held.holdout, held.teams) == ([], True, None)
    assert len(mixed.teams) == len({item.article_id for item in mixed.items}) == 10
    assert {"a", "b"} <= set(mixed.teams)
    assert feed(ranker="default+dkn").rerank_skipped  # The model has none.


def test_team_draft_is_fair_and_keeps_each_order_and_one_story_to_a_thread():
    random, users, size = np.random.default_rng(0), 3000, 6
    entries = np.rec.fromarrays([random.integers(2**63, size=24), np.arange(24) // 2], names="key,thread")
    lists = 2 * np.argsort(random.random((2, users, 12)))[:, :, :size] + random.integers(
        2, size=(2, users, size)
    )
    lists[1, :100], lists[1, 100:200, 2:], lists[:, 200] = lists[0, :100], -1, -1
    ranked = [(own.astype(np.int32), own.astype(np.float32)) for own in lists]
    rows, scores, teams = interleave(USERS[:users], ranked, entries)

    assert (rows[:100] == lists[0, :100]).all() and (teams[:100] == -1).all() and (rows[200] == -1).all()
    assert (scores == rows)[rows >= 0].all()
    for user in (*range(100, 200), *range(201, 500)):
        assert len(set(rows[user] // 2)) == size
        assert abs(np.cumsum(np.array([1, -1, 0])[teams[user]])).max() <= 1
        for team in (0, 1):
            places = [lists[team, user].tolist().index(row) for row in rows[user, teams[user] == team]]
            assert places == sorted(places)
    assert (teams[201:] == 0).sum(0) / (teams[201:] >= 0).sum(0) == pytest.approx([0.5] * size, abs=0.035)
