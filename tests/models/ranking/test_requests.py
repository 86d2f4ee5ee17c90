import random
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from models.engine import Engine
from models.errors import InputError
from models.experiments.assignment import Experiments
from models.experiments.settings import VariantSettings
from models.ranking import pipeline
from models.ranking.request import Request
from models.ranking.row_sets import add_rows
from models.ranking.settings import FeedSettings
from models.users.controls import Controls
from tests.models.planted import HOUR, NOON, SYMBOLS, Desk, article, model, one_each


@dataclass
class HiddenFromFirstUser:
    article_ids: list
    explanation = "It is hidden."

    def exclude(self, context, excluded):
        add_rows(
            excluded, np.array([context.window.index.find(id_) for id_ in self.article_ids]), np.array([0])
        )


def many(count):
    return [article(f"n{i}", SYMBOLS[i % len(SYMBOLS)], at=NOON - 60 * i) for i in range(count)]


@pytest.mark.parametrize("size", [1, 3, 250])
def test_a_request_sets_its_own_size(size):
    desk = Desk(*many(5000))
    assert desk.engine.recommend(Request({"ann": b""}, size=size)).article_ids(0)[:1] == ["n0"]
    assert len(desk.engine.recommend(Request({"ann": b""}, size=size)).article_ids(0)) == size


@pytest.mark.parametrize("ranker", ["default", "newest"])
def test_a_filter_that_bars_most_of_the_window_still_leaves_a_full_feed(ranker):
    desk, hidden = Desk(*many(600), ranker=ranker), HiddenFromFirstUser([f"n{i}" for i in range(590)])
    feeds = desk.engine.recommend(Request({"ann": b"", "bo": b""}, filters=[hidden]))
    assert feeds.article_ids(0) == [f"n{i}" for i in range(590, 600)]
    assert feeds.article_ids(1) == desk.ids("bo")
    assert desk.engine.why_not(Request({"ann": b""}, filters=[hidden]), "n0") == "It is hidden."


def test_a_variant_has_its_own_ranker_and_size():
    desk = Desk()
    desk.trade("ann", "OILA")
    experiments = Experiments({"x": {"short": VariantSettings(1, ranker="newest", size=1)}})
    engine = Engine(model(), FeedSettings(), Controls(), lambda: NOON, experiments=experiments)
    engine.add_articles([article("held", "OILA", at=NOON - HOUR), article("new", "CHIPA")])
    request = desk.request(["ann"])
    usual, short = engine.recommend(request), engine.recommend(replace(request, variant="x/short"))
    assert (usual.variant, usual.article_ids(0)) == (None, ["held", "new"])
    assert (short.variant, short.article_ids(0)) == ("x/short", ["new"])


@pytest.mark.parametrize(("field", "value"), [("surface", "poster"), ("variant", "b"), ("size", 0)])
def test_a_bad_request_names_its_fault(field, value):
    with pytest.raises(InputError, match=f"{field}.*{value}"):
        Desk().engine.recommend(Request({"ann": b""}, **{field: value}))


@pytest.mark.parametrize("ranker", ["default", "innr", "random", "kg-item"])
def test_a_request_for_nobody_gives_no_feeds(ranker):
    assert Desk(*one_each(), ranker=ranker).feeds([]).rows.shape == (0, 10)


def test_a_batch_that_is_run_in_parts_gives_each_user_their_own_feed(monkeypatch):
    monkeypatch.setattr(pipeline, "USERS_AT_ONCE", 7)
    rng, desk, users = random.Random(0), Desk(*many(400)), list(map(str, range(30)))
    for user in users:
        desk.trade(user, *rng.sample(SYMBOLS, 2))
        desk.read(user, *(f"n{i}" for i in rng.sample(range(40), 4)))
    together = desk.feeds(users)
    assert [together.article_ids(i) for i in range(len(users))] == [desk.ids(user) for user in users]


def test_why_not_says_how_far_an_article_got():
    desk = Desk(*many(400))
    desk.trade("ann", "BANKA", "BANKB")
    answers = {id_: desk.engine.why_not(desk.request(["ann"]), id_) for id_ in ("n20", "n380")}
    assert answers["n20"].startswith("It is a candidate from the top stories, and ranks")
    assert "It loses most on: industry, held" in answers["n20"]
    assert answers["n380"].startswith("It is not a candidate")


def test_why_not_says_that_newer_stories_on_the_stock_won_even_if_it_was_no_candidate():
    desk = Desk(*(article(f"n{n}", "BANKA", at=NOON - 600 * n) for n in range(300)))
    desk.trade("ann", "BANKA")
    for id_ in ("n15", "n299"):
        answer = desk.engine.why_not(desk.request(["ann"]), id_)
        assert answer.startswith("It is outranked by newer stories on BANKA: n0, n1, n2 and 7 more.")
    desk.control("opt_out", user_id="ann")
    answer = desk.engine.why_not(desk.request(["ann"]), "n299")
    assert answer.startswith("The user has opted out") and "interests" not in answer


def test_ranking_and_training_without_clicks_do_not_import_torch():
    program = "import sys, models.training, models.engine; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
