import asyncio
import random
from dataclasses import replace

import numpy as np
import pytest

from models.engine import Engine
from models.events.keys import key_of
from models.events.rules import rule_of
from models.events.types import Article, Click, Control, Log, Retraction, Trade
from models.ranking.index import articles
from models.ranking.settings import RANKERS, FeedSettings
from models.users.controls import Controls
from models.users.profile import fact_of
from streams.feeds.encoding import decode_feeds
from tests.models.planted import HOUR, NOON, SYMBOLS, Desk, article, model, one_each, trained

FIRST_STAGES = [name for name in RANKERS if FeedSettings(ranker=name).reranker is None]


@pytest.mark.parametrize("ranker", FIRST_STAGES)
def test_every_ranker_fills_a_feed_with_what_is_unread_and_allowed(ranker):
    controls = Controls([rule_of(Control("restrict", "BANKB", 1)), rule_of(Retraction("BANKC", 1))])
    desk = Desk(controls=controls, ranker=ranker, size=100)
    assert desk.ids("ann") == []
    desk.publish(*one_each())
    desk.trade("ann", "BANKB")
    desk.read("ann", "BANKA", "never published")
    assert set(desk.ids("ann")) == set(SYMBOLS) - {"BANKA", "BANKB", "BANKC"}
    assert set(desk.ids("stranger")) == set(SYMBOLS) - {"BANKB", "BANKC"}


def test_the_window_follows_the_news_and_not_the_clicks():
    desk = Desk(article("old", at=NOON - 71 * HOUR), article("new"))
    desk.read("ann", "other", at=NOON + 1000 * HOUR)
    assert desk.ids("ann") == ["new", "old"]
    desk.publish(article("newer", at=NOON + 2 * HOUR))
    assert desk.ids("ann") == ["newer", "new"]


def test_a_story_from_the_future_does_not_move_the_window_past_the_clock():
    engine = Engine(model(), FeedSettings(window_hours=0.01), Controls(), lambda: NOON)
    engine.add_articles([article("now"), article("ahead", at=NOON + 240)])
    assert (engine.newest, len(engine)) == (NOON, 2)


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_version_wins_in_either_order(order):
    versions = [
        article("a", "OILA", updated_at=1.0),
        article("a", "BANKA", title="Corrected", updated_at=2.0),
    ]
    desk = Desk()
    changes = [desk.engine.add_articles([version]) for version in versions[::order]]
    assert [item.title for item in desk.items("ann").values()] == ["Corrected"]
    assert changes[1].withdrawn == ([key_of("a")] if order == 1 else [])


def test_an_article_of_another_linker_is_linked_again():
    desk = Desk(Article("a", NOON, "$BANKA beats estimates", entities={"stock:OILA": 1.0}, linker="older"))
    assert list(desk.engine.articles()[0].entities) == ["stock:BANKA"]


def test_a_restriction_withdraws_stories_until_it_is_lifted():
    desk = Desk(article("a", "OILA", ("BANKA", 0.1)), article("b", tickers=("BANKA",)), article("c", "OILA"))
    engine = desk.engine
    engine.controls.add(rule_of(Control("restrict", "BANKA", 1)))
    assert sorted(engine.enforce()) == sorted([key_of("a"), key_of("b")])
    assert (desk.ids("ann"), engine.story("a")) == (["c"], None)
    engine.controls.add(rule_of(Control("unrestrict", "BANKA", 2)))
    assert engine.enforce() == []
    assert sorted(desk.ids("ann")) == ["a", "b", "c"]


@pytest.mark.parametrize("action", ["opt_out", "erase"])
def test_a_control_overrides_both_the_profile_and_the_learned_vector(action):
    trades = [Trade("ann", "OILA", "buy", NOON, "1")]
    desk = Desk(*one_each(), *trades, using=trained(Log(trades=trades)))
    assert desk.items("ann") != desk.items("stranger")
    desk.engine.controls.add(rule_of(Control(action, "ann", NOON + 1)))
    assert desk.items("ann") == desk.items("stranger")


def test_a_new_trade_moves_a_learned_vector_at_once():
    trades = [Trade("ann", "OILA", "buy", NOON, "1")]
    desk = Desk(*trades, using=trained(Log(trades=trades)))
    space, index = desk.engine.model.space, desk.engine.model.graph.index
    before = desk.users(["ann"]).vectors[0]
    assert before == pytest.approx(space.users[0], abs=1e-6)
    desk.trade("ann", "CHIPA", at=NOON + 1)
    chip = space.entities[index["stock:CHIPA"]] / np.linalg.norm(space.entities[index["stock:CHIPA"]])
    assert desk.users(["ann"]).vectors[0] @ chip > before @ chip + 0.2


def test_a_read_article_counts_after_it_has_left_the_window_and_the_cache(monkeypatch):
    monkeypatch.setattr(articles, "PAST_ROWS", 1)
    desk = Desk(article("long ago", "CHIPA", at=NOON - 999 * HOUR))
    desk.read("ann", "long ago")
    for hours in range(900, 0, -1):
        desk.engine.add_articles([article(f"filler {hours}", at=NOON - hours * HOUR)])
    assert desk.engine.index.find("long ago") < 0
    assert len(desk.engine.index.entries) < 500
    desk.publish(*one_each())
    assert desk.ids("ann")[0] == "CHIPA"


def test_an_article_fetched_for_a_click_still_enters_the_window():
    story, engine = article("a", "OILA"), Desk().engine

    async def fetch(keys):
        return [story.trace() if key == key_of("a") else None for key in keys]

    asyncio.run(engine.prefetch([fact_of(Click("ann", id_, NOON, id_)) for id_ in "ab"], fetch))
    assert engine.article("a") == story.trace()
    assert len(engine.add_articles([story, article("b")]).fresh) == 2


def test_a_swap_keeps_the_window_and_its_popularity():
    desk = Desk(*one_each(), ranker="trending")
    desk.read("ann", "OILC")
    desk.swap(replace(trained(Log(), seed=1), version="next"))
    (feed,) = decode_feeds(desk.feeds(["bo"]))
    assert (feed.model, feed.items[0].article_id, len(feed.items)) == ("next", "OILC", 10)


def test_a_window_that_is_carried_over_and_relinked_is_as_one_linked_afresh():
    titles = {
        "a": "$BANKA beats estimates",
        "copy": "$BANKA beats estimates",
        "b": "$OILA cuts",
        "c": "$CHIPA up",
    }
    controls = Controls([rule_of(Control("restrict", "CHIPA", 1))])
    wrong = [
        Article(id_, NOON - nth, title, entities={"stock:OILA": 1.0}, linker="older")
        for nth, (id_, title) in enumerate(titles.items())
    ]
    old, new, fresh = (Engine(model(), FeedSettings(), controls, lambda: NOON) for _ in range(3))
    old.carry_over(wrong)
    fresh.add_articles(wrong)

    new.carry_over(new.inherit(old))
    assert new.articles() == wrong
    assert new.relink(new.link_again([*new.linked_by_another()[::-1], "never published"])) == [key_of("c")]
    assert new.articles() == fresh.articles()
    assert not new.linked_by_another()
    ours, theirs = (each.index for each in (new, fresh))
    assert (ours.entries[ours.window] == theirs.entries[theirs.window]).all()
    assert ours.vectors[ours.window] == pytest.approx(theirs.vectors[theirs.window])

    new.add_articles(
        [article("like a", "BANKA", title=titles["a"]), article("like b", "OILA", title=titles["b"])]
    )
    assert (
        new.story("like a").thread
        == new.story("a").thread
        != new.story("b").thread
        == new.story("like b").thread
    )


@pytest.mark.parametrize("seed", range(5))
def test_neither_the_order_of_arrival_nor_the_batch_changes_a_feed(seed):
    rng = random.Random(seed)
    times = iter(rng.sample(range(int(NOON - 48 * HOUR), int(NOON)), 700))
    news = [article(f"n{i}", *rng.sample(SYMBOLS, 2), at=next(times)) for i in range(300)]
    users = [f"u{i}" for i in range(40)]
    trades = [
        Trade(rng.choice(users), rng.choice(SYMBOLS), rng.choice(["buy", "sell"]), next(times), str(i))
        for i in range(399)
    ]
    events = [*news, *trades, Click("u0", "n0", next(times), "c")]
    in_order, shuffled = Desk(*events), Desk()
    for event in rng.sample(events, len(events)):
        shuffled.add(event)
        if rng.random() < 0.1:
            shuffled.ids("u0")
    together = in_order.feeds(users)
    assert [together.article_ids(i) for i in range(len(users))] == [shuffled.ids(user) for user in users]


def test_any_title_survives_the_json():
    title = 'He said "宁德时代\\", 100%b <b>\n🙂'
    assert Desk(article('"a"', title=title)).items('u"%b')['"a"'].title == title


def test_why_not_names_the_cause():
    copy = article("copy", "OILA", title=one_each()[SYMBOLS.index("OILA")].title, at=NOON - HOUR)
    desk = Desk(
        article("stale", at=NOON - 99 * HOUR),
        *one_each(),
        copy,
        controls=Controls([rule_of(Retraction("OILB", 1))]),
    )
    desk.trade("ann", "OILA")
    desk.read("ann", "OILC")
    expected = {
        "OILA": "place 1",
        "OILB": "retracted",
        "OILC": "has read it",
        "copy": "same thread",
        "stale": "older",
        "nothing": "No article",
        next(symbol for symbol in SYMBOLS if symbol[:3] != "OIL" and symbol not in desk.ids("ann")): "ranks",
    }
    for article_id, words in expected.items():
        assert words in desk.engine.why_not(desk.request(["ann"]), article_id)


def test_relinking_keeps_a_correction_that_came_meanwhile():
    engine = Engine(model(), FeedSettings(), Controls(), lambda: NOON)
    engine.carry_over([Article("a", NOON, "$BANKA beats estimates", linker="older")])
    pairs = engine.link_again(["a"])
    engine.carry_over([Article("a", NOON, "$BANKA misses estimates", updated_at=NOON + 1, linker="older")])
    engine.relink(pairs)
    assert engine.article("a").title == "$BANKA misses estimates"
