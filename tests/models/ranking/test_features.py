"""Each feature's value in a scene where it is known. Every feature must have one."""

from dataclasses import replace
from math import exp, log, log1p, sqrt

import pytest

from models.events.types import Click, Log, Trade
from models.ranking.features.groups import FEATURES
from models.ranking.index.terms import TermStatistics
from models.ranking.scoring.weights import FeatureWeights
from tests.models.planted import HOUR, NOON, Desk, article, model

SCENES = {}


def scene(*names):
    """The function gives a desk, and each named feature's value for "ann" by article id."""

    def register(function):
        SCENES.update({name: (function, nth) for nth, name in enumerate(names)})
        return function

    return register


@scene("age", "newer_articles")
def articles_of_three_ages():
    desk = Desk(article("old", at=NOON - 9 * HOUR), article("mid", at=NOON - HOUR), article("new"))
    return desk, {"old": log(10), "mid": log(2), "new": 0}, {"old": log(3), "mid": log(2), "new": 0}


@scene("readers_in_minutes", "readers_in_hour", "readers_in_day", "readers", "since_last_read")
def three_readers_ten_minutes_ago():
    desk = Desk(article("read", at=NOON - HOUR), article("unread"))
    for user in ("bo", "cy", "di"):
        desk.read(user, "read", at=NOON - 600)
    readers = [3 * exp(-600 / 300), 3 * exp(-600 / HOUR), 3 * exp(-600 / (12 * HOUR)), 3]
    return desk, *({"read": log1p(value), "unread": 0} for value in (*readers, 10))


@scene("term_click_prior")
def words_that_were_read_in_training():
    clicks = [Click(f"u{i}", "a", NOON, "1") for i in range(7)]
    terms = TermStatistics.learn(
        Log([article("a", title="merger"), article("b", title="notice")], [], clicks)
    )
    using = replace(model(), ranker=replace(model().ranker, terms=terms))
    desk = Desk(*(article(word, title=word) for word in ("merger", "notice", "unseen")), using=using)
    expected = log(8) / 2 + 2
    return desk, {"merger": log((log(8) + 2) / expected), "notice": log(2 / expected), "unseen": 0}


@scene("entity_count")
def one_stock_and_three():
    return Desk(article("one", "OILA"), article("three", "OILA", "OILB", "OILC")), {
        "one": log(2),
        "three": log(4),
    }


@scene("importance")
def a_takeover_and_a_sponsorship():
    values = {"takeover": 0.9, "sponsorship": 0.1}
    return Desk(*(article(id_, importance=value) for id_, value in values.items())), values


@scene("held")
def a_holding_and_a_watched_stock():
    desk = Desk(article("about", "CHIPA"), article("passing", ("CHIPA", 0.25)), article("watched", "OILA"))
    desk.trade("ann", "CHIPA")
    desk.trade("ann", "OILA", side="watch")
    return desk, {"about": 1, "passing": 0.25, "watched": 0}


@scene("impact")
def a_large_and_a_small_holding():
    desk = Desk(*(article(symbol, symbol, importance=0.5) for symbol in ("CHIPA", "BANKA", "FOODA")))
    desk.add(Trade("ann", "CHIPA", "buy", NOON, "1", 100))
    desk.add(Trade("ann", "BANKA", "buy", NOON, "2", 10))
    return desk, {"CHIPA": log(2), "BANKA": log(0.2), "FOODA": 0}


@scene("topic")
def oil_and_a_holder_of_an_oil_stock():
    desk = Desk(article("oil", ("topic:oil", 0.8)), article("gold", ("topic:gold", 0.8)))
    desk.trade("ann", "OILA")
    return desk, {"oil": 0.8, "gold": 0}


@scene("traded", "known_share")
def two_watched_stocks():
    desk = Desk(article("half", "CHIPA", "FOODA"), article("both", "CHIPA", "OILA"), article("none", "FOODA"))
    desk.trade("ann", "CHIPA", "OILA", side="watch")
    shares = {"half": 0.5, "both": 1, "none": 0}
    return desk, shares, shares


@scene("read_about")
def reads_on_two_stocks():
    read = [article(f"read {i}", symbol) for i, symbol in enumerate(["OILA"] * 3 + ["CHIPA"])]
    desk = Desk(*read, article("oil", "OILA"), article("chip", "CHIPA"), article("food", "FOODA"))
    desk.read("ann", *(one.id for one in read))
    return desk, {"oil": 0.75, "chip": 0.25, "food": 0}


@scene("industry")
def stocks_ever_further_from_a_holding():
    desk = Desk(*(article(symbol, symbol) for symbol in ("CHIPA", "CHIPB", "OILA")))
    desk.trade("ann", "CHIPA")
    return desk, {"CHIPA": 1, "CHIPB": 0.9, "OILA": 0}


@scene("tags")
def an_interest_with_no_neighbours():
    desk = Desk(article("read", "concept:Green"), article("same", "concept:Green"), article("other", "CHIPA"))
    desk.read("ann", "read")
    return desk, {"same": 1, "other": 0}


@scene("cosine")
def the_vector_of_one_stock():
    desk = Desk(article("same", "CHIPA"), article("no entity"))
    desk.trade("ann", "CHIPA")
    return desk, {"same": 1, "no entity": 0}


@scene("text")
def headlines_that_share_words():
    titles = {
        "read": "lithium glut deepens again",
        "half": "lithium glut ends soon",
        "none": "port strike over",
    }
    desk = Desk(*(article(id_, title=title) for id_, title in titles.items()))
    desk.read("ann", "read")
    return desk, {"half": 0.5, "none": 0}


@scene("co_read")
def two_others_read_the_same_pair():
    desk = Desk(*map(article, ("read", "beside", "apart")))
    for user in ("bo", "cy"):
        desk.read(user, "read", "beside")
    desk.read("di", "apart")
    desk.read("ann", "read")
    return desk, {"beside": sqrt(2), "apart": 0}


@scene("since_last_visit", "gap_to_last_read", "user_reads", "user_trades", "user_idle")
def a_visit_two_hours_ago():
    desk = Desk(article("read", at=NOON - 3 * HOUR), article("before", at=NOON - 4 * HOUR), article("after"))
    desk.trade("ann", "OILA", "OILB", at=NOON - 5 * HOUR)
    desk.read("ann", "read", at=NOON - 2 * HOUR)
    of_user = ({"before": log1p(count), "after": log1p(count)} for count in (1, 2, 2))
    return desk, {"before": 0, "after": 1}, {"before": 0.25, "after": 0.5}, *of_user


@pytest.mark.parametrize("name", FEATURES.names)
def test_a_ranker_that_weighs_one_feature_scores_by_its_value(name):
    build, nth = SCENES[name]
    desk, *expected = build()
    only, using = dict.fromkeys(FEATURES.names, 0.0) | {name: 1.0}, desk.engine.model
    desk.swap(replace(using, ranker=replace(using.ranker, weights=FeatureWeights.of_priors(only))))
    scores = {id_: item.score for id_, item in desk.items("ann").items()}
    assert scores == pytest.approx(expected[nth], abs=0.01)


def test_every_feature_with_a_scene_is_in_use():
    assert set(SCENES) == set(FEATURES.names)
