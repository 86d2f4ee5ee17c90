import random

import numpy as np
import pytest

from models.events.types import AccountSnapshot, Click, Holding, Log, Rule, Trade
from models.ranking.features.groups import FEATURES
from models.ranking.scoring.weights import LearnedRanker
from models.replay import before_each_click
from tests.models.planted import HOUR, NOON, SYMBOLS, Desk, article, model, trained


def log_of(choose, clicks=900):
    """An article an hour, each followed by a click on the one that `choose` picks from those so far."""
    rng = random.Random(0)
    articles = [article(f"n{i}", rng.choice(SYMBOLS), at=NOON + i * HOUR) for i in range(clicks)]
    picks = [choose(articles[: i + 1], rng) for i in range(clicks)]
    return Log(
        articles,
        [],
        [Click(f"u{i % 300}", one.id, NOON + i * HOUR + 60, str(i)) for i, one in enumerate(picks)],
    )


def hit_rate(using, log, start):
    desk = Desk(using=using)
    return np.mean(
        [click.article_id in desk.ids(click.user_id) for click in before_each_click(desk, log, start)]
    )


def test_the_ranker_learns_a_habit_that_the_prior_lacks():
    log = log_of(lambda so_far, rng: so_far[max(0, len(so_far) - rng.randint(60, 68))])
    start = log.clicks[700].at
    assert hit_rate(model(), log, start) < 0.3
    assert hit_rate(trained(log.before(start)), log, start) > 0.7


def test_the_ranker_does_not_learn_its_own_labels():
    """Clicks at random, which the final vectors have seen: trusting those vectors would be a leak."""
    weights = trained(log_of(lambda so_far, rng: rng.choice(so_far[-70:]))).ranker.weights
    assert weights.linear[weights.names.index("cosine")] < 1


def test_a_log_without_trades_leaves_the_weight_of_holdings_alone():
    weights = trained(log_of(lambda so_far, rng: rng.choice(so_far[-5:]), 400)).ranker.weights
    assert weights.linear[weights.names.index("held")] == FEATURES.priors["held"]
    assert not weights.hidden[weights.names.index("held")].any()


def test_a_few_clicks_leave_the_prior_in_place():
    weights = trained(log_of(lambda so_far, rng: so_far[0], 50)).ranker.weights
    assert dict(zip(weights.names, weights.linear, strict=True)) == pytest.approx(FEATURES.priors)


def test_saved_parts_load_the_same_and_name_no_user(tmp_path):
    fitted = trained(Log(trades=[Trade("ann@example.com", "OILA", "buy", NOON, "1")]))
    fitted.space.save(tmp_path)
    fitted.ranker.save(tmp_path)
    assert type(fitted.space).load(tmp_path).find_users(["ann@example.com", "bo"]).tolist() == [0, -1]
    assert (LearnedRanker.load(tmp_path).terms.idf == fitted.ranker.terms.idf).all()
    assert not any(b"ann@" in path.read_bytes() for path in tmp_path.iterdir())


def test_training_reads_snapshots_and_follows_renames():
    snapshot = AccountSnapshot("bo", (Holding("OILA", "5"), Holding("OLD", "1")), NOON, "s")
    rename = Rule("rename", "OLD", NOON + 1, to="BANKA", ratio="1")
    log = Log(
        trades=[Trade("ann", "OLD", "buy", NOON, "1")], positions=[snapshot], corporate_actions=(rename,)
    )
    space = trained(log).space
    assert space.user_activity[space.find_users(["ann", "bo"])].tolist() == [1, 2]
