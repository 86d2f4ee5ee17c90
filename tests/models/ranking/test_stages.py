"""Each filter, retriever and rule has a scene in which it alone decides whether "target" is shown."""

from dataclasses import replace
from itertools import cycle

import pytest

from models.ranking.filters import AlreadyReadFilter
from models.ranking.preference_filters import EntitlementFilter, LanguageFilter, MuteFilter
from models.ranking.retrieval.co_read import CoReadRetriever
from models.ranking.retrieval.interests import InterestRetriever, LargePortfolioRetriever, TopicRetriever
from models.ranking.retrieval.pins import PinRetriever
from models.ranking.retrieval.top import TopStoriesRetriever
from models.ranking.retrieval.vectors import CentroidRetriever
from models.ranking.rules.diversity import OnePerThreadRule, ReadThreadRule, StockShareRule
from models.ranking.rules.feedback import IgnoredStoryRule, NotInterestedRule
from models.ranking.rules.holdings import HoldingsCoverageRule
from models.ranking.rules.pins import PinRule
from tests.models.planted import HOUR, NOON, SYMBOLS, Desk, article, one_each

EARLIER = NOON - 30 * HOUR
COPIED = "Banka raises its dividend"


def crowd(count, *symbols, at=NOON):
    """Articles on each of the symbols in turn, or on none."""
    subjects = cycle([[symbol] for symbol in symbols] or [[]])
    return [article(f"{symbols} {i}", *next(subjects), at=at - i) for i in range(count)]


def already_read():
    desk = Desk(article("target"))
    desk.read("ann", "target")
    return desk


def co_read():
    desk = Desk(article("read", at=EARLIER), article("target", at=EARLIER), *crowd(200))
    for user in map(str, range(30)):
        desk.read(user, "read", "target", at=EARLIER)
    desk.read("ann", "read")
    return desk


def top_stories():
    return Desk(article("target", at=NOON + 1), *crowd(200))


def large_portfolio():
    """The target is the fourth story on one of 36 holdings, whose own quota is smaller."""
    desk = Desk(article("target", "FOODF", at=EARLIER), *crowd(3, "FOODF", at=EARLIER + 9), *crowd(200))
    desk.publish(*crowd(8, "industry:Food"))
    desk.trade("ann", *SYMBOLS[:-1] * 3, "FOODF")
    return desk


def interests():
    desk = Desk(article("target", "CHIPA", at=EARLIER), *crowd(9, "CHIPA", at=EARLIER + 99), *crowd(200))
    desk.trade("ann", "CHIPA")
    return desk


def topics():
    desk = Desk(article("target", "topic:oil", at=EARLIER), *crowd(200))
    desk.trade("ann", "OILA")
    desk.engine.index.entries["centroid"] = -1
    return desk


def centroid():
    """The story has the user's own vector, and no entity that leads to it."""
    desk = Desk(article("target", "CHIPA", at=EARLIER), *crowd(200))
    desk.trade("ann", "CHIPA")
    index = desk.engine.index
    index.entries["tags"][index.find("target")] = -1
    return desk


def copy_of_a_read_story():
    desk = Desk(*one_each(EARLIER), *(article(id_, "BANKA", title=COPIED) for id_ in ("read", "target")))
    desk.read("ann", "read")
    return desk


def crowded_out_by_a_quiet_holding():
    banks = ["BANKA", "BANKB", "BANKC"]
    desk = Desk(article("chip", "CHIPA", at=NOON - 70 * HOUR), *crowd(9, *banks))
    desk.publish(article("target", "BANKA", at=NOON - HOUR))
    desk.trade("ann", *banks, "CHIPA")
    return desk


def copy_of_a_shown_story():
    copies = (article(id_, "BANKA", title=COPIED, at=NOON - i) for i, id_ in enumerate(("shown", "target")))
    return Desk(*copies)


def seventh_on_one_stock():
    return Desk(*one_each(EARLIER)[6:], *crowd(6, "BANKA"), article("target", "BANKA", at=NOON - HOUR))


def pinned_old_story():
    desk = Desk(article("target", at=EARLIER), *crowd(200))
    desk.control("pin", article_id="target")
    return desk


def premium_story():
    desk = Desk(article("target", entitlement="gold"))
    desk.control("preferences", user_id="ann", entitlements=["silver"])
    return desk


def foreign_story():
    desk = Desk(article("target", language="de-at"))
    desk.control("preferences", user_id="ann", languages=["en-GB", "zh"])
    return desk


def muted_twice():
    desk = Desk(article("target", "OILA", "BANKA", source="The Wire"))
    for muted in ({"symbol": "BANKA"}, {"symbol": "CHIPA"}, {"source": "the wire"}):
        desk.control("mute", user_id="ann", **muted)
    return desk


def like_a_dismissed_story():
    desk = Desk(*one_each(NOON - 60)[6:], article("dull", "BANKA", at=EARLIER), article("target", "BANKA"))
    desk.control("mute", user_id="ann", article_id="dull")
    return desk


def passed_over():
    desk = Desk(*one_each(EARLIER), article("target", "BANKA"))
    for _ in range(3):
        desk.see("ann", "target")
    return desk


def tenth_before_a_pin():
    desk = Desk(*crowd(9), article("target", at=NOON - HOUR), article("pinned", at=EARLIER))
    desk.control("pin", article_id="pinned")
    return desk


RETRIEVERS = {
    PinRetriever: pinned_old_story,
    CoReadRetriever: co_read,
    TopStoriesRetriever: top_stories,
    LargePortfolioRetriever: large_portfolio,
    TopicRetriever: topics,
    InterestRetriever: interests,
    CentroidRetriever: centroid,
}
FILTERS_AND_RULES = {
    AlreadyReadFilter: already_read,
    ReadThreadRule: copy_of_a_read_story,
    HoldingsCoverageRule: crowded_out_by_a_quiet_holding,
    OnePerThreadRule: copy_of_a_shown_story,
    StockShareRule: seventh_on_one_stock,
    EntitlementFilter: premium_story,
    LanguageFilter: foreign_story,
    MuteFilter: muted_twice,
    NotInterestedRule: like_a_dismissed_story,
    IgnoredStoryRule: passed_over,
    PinRule: tenth_before_a_pin,
}
PARTICULARS = {
    ReadThreadRule: " That is read.",
    HoldingsCoverageRule: " That is chip, on CHIPA.",
    OnePerThreadRule: " That is shown.",
    StockShareRule: " It is outranked by newer stories on BANKA: {}, {}, {} and 3 more.".format(
        *(one.id for one in crowd(3, "BANKA"))
    ),
    EntitlementFilter: " That is gold.",
    LanguageFilter: " It is in de, and they read en-gb, zh.",
    MuteFilter: " They muted the stock BANKA and the source the wire.",
    NotInterestedRule: " The closest is dull.",
    IgnoredStoryRule: " It or its thread was shown 3 times.",
    PinRule: " Pinned for this user: pinned.",
}


def without(pipeline, kind):
    lists = ("filters", "retrievers", "rules")
    return replace(
        pipeline,
        **{name: [one for one in getattr(pipeline, name) if type(one) is not kind] for name in lists},
    )


@pytest.mark.parametrize("kind", RETRIEVERS)
def test_only_this_retriever_finds_the_target(kind):
    desk = RETRIEVERS[kind]()
    pipeline, context = desk.engine.prepare(desk.request(["ann"]))
    rows, target = pipeline.retrieve(context).rows.tolist(), desk.engine.index.find("target")
    assert target in rows and len(set(rows)) == len(rows)
    assert target not in without(pipeline, kind).retrieve(context).rows


@pytest.mark.parametrize("kind", FILTERS_AND_RULES)
def test_only_this_stage_keeps_the_target_out_and_it_says_so(kind):
    desk = FILTERS_AND_RULES[kind]()
    assert "target" not in desk.ids("ann")
    assert desk.engine.why_not(desk.request(["ann"]), "target") == kind.explanation + PARTICULARS.get(
        kind, ""
    )
    pipeline, context = desk.engine.prepare(desk.request(["ann"]))
    assert desk.engine.index.find("target") in without(pipeline, kind).run(context)[0]


def test_every_stage_of_the_feed_has_a_scene():
    pipeline = Desk().engine.variants[None].surfaces["feed"]
    stages = {type(one) for one in (*pipeline.filters, *pipeline.retrievers, *pipeline.rules)}
    assert stages == {*RETRIEVERS, *FILTERS_AND_RULES}
