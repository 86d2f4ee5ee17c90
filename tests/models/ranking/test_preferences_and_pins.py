"""What a feed does with entitlements, mutes, impressions and pins, beyond each stage's own scene."""

import json

import pytest
from msgspec.structs import replace

from models.events.files import read_folder
from models.events.settings import EventSettings
from models.replay import pushed_feeds
from tests.models.planted import HOUR, NOON, Desk, article, one_each

COPIED = "Banka raises its dividend"


def thread(**later):
    first = article("first", "BANKA", title=COPIED, at=NOON - 60)
    return first, article("later", "BANKA", title=COPIED, **later)


@pytest.mark.parametrize("ranker", ["default", "newest"])
def test_each_user_of_a_large_batch_has_their_own_entitlements_and_mutes(ranker):
    desk = Desk(article("gold", entitlement="gold"), article("bank", "BANKA"), article("free"), ranker=ranker)
    for number in range(300):
        if number % 2:
            desk.control("preferences", user_id=number, entitlements=["gold"])
        if number % 3 == 0:
            desk.control("mute", user_id=number, symbol="BANKA")
    feeds = desk.feeds(list(map(str, range(300))))
    for number in range(300):
        wanted = ["free"] + ["gold"] * (number % 2) + ["bank"] * (number % 3 > 0)
        assert sorted(feeds.article_ids(number)) == sorted(wanted)


def test_a_thread_shows_the_latest_version_that_the_user_may_see():
    desk = Desk(*thread(entitlement="gold"))
    desk.control("preferences", user_id="paying", entitlements=["gold"])
    assert (desk.ids("paying"), desk.ids("other")) == (["later"], ["first"])


def test_a_muted_story_takes_its_thread_and_a_muted_stock_spares_a_passing_mention():
    first, later = thread()
    desk = Desk(first, article("aside", "OILA", ("CHIPA", 0.2)), article("chip", "CHIPA"))
    desk.control("mute", user_id="ann", article_id="first")
    desk.control("mute", user_id="ann", symbol="CHIPA")
    desk.publish(later)
    assert desk.ids("ann") == ["aside"]
    desk.control("unmute", NOON + 1, user_id="ann", article_id="first")
    assert set(desk.ids("ann")) == {"aside", "later"}


def test_a_mute_holds_when_the_master_still_has_the_old_ticker():
    desk = Desk(article("bank", "BANKA"))
    desk.control("rename", NOON - 9, symbol="BANKA", to="NEWB")
    desk.control("mute", user_id="ann", symbol="NEWB")
    assert (desk.ids("ann"), desk.ids("bo")) == ([], ["bank"])


def test_a_stock_that_the_master_lacks_can_be_muted():
    desk = Desk(article("about", tickers=("ZQX",)), article("round-up", tickers=("ZQX", "A", "B", "C")))
    desk.control("mute", user_id="ann", symbol="ZQX")
    assert desk.ids("ann") == ["round-up"]


def test_an_opt_out_keeps_mutes_and_entitlements_but_teaches_nothing():
    desk = Desk(article("gold", "BANKA", entitlement="gold"), article("dull", "BANKA"), *one_each()[6:9])
    for user in ("ann", "bo"):
        desk.control("preferences", user_id=user, entitlements=["gold"])
        desk.control("opt_out", user_id=user)
    desk.control("mute", user_id="ann", article_id="dull")
    assert "dull" not in desk.ids("ann")
    assert desk.items("ann")["gold"].score == desk.items("bo")["gold"].score
    desk.control("erase", NOON + 1, user_id="ann")
    assert {"gold", "dull"} & set(desk.ids("ann")) == {"dull"}


def test_an_ignored_thread_goes_last_from_its_third_showing():
    desk = Desk(*thread(), *one_each()[6:9])
    desk.trade("ann", "BANKA")
    for shown in ("first", "later", "later"):
        assert desk.ids("ann")[0] == "later"
        desk.see("ann", shown, "unknown")
    assert desk.ids("ann")[3:] == ["later"]


@pytest.mark.parametrize("ranker", ["default", "newest"])
def test_a_pin_is_first_for_its_audience_until_its_time(ranker):
    old = [article(id_, at=NOON - 60 * HOUR) for id_ in ("notice", "letter")]
    desk = Desk(*one_each(), *old, ranker=ranker)
    desk.trade("holder", "OILA")
    desk.trade("watcher", "OILA", side="watch")
    desk.control("pin", NOON - 2, article_id="notice", until=NOON + 60)
    desk.control("pin", NOON - 1, article_id="letter", symbol="OILA")
    feeds = desk.feeds(["watcher", "holder"])
    assert feeds.article_ids(1)[:2] == ["letter", "notice"]
    assert feeds.article_ids(0)[0] == "notice" and "letter" not in feeds.article_ids(0)
    reasons = [item.reason for item in desk.items("holder").values()]
    assert [reason.kind == "pinned" for reason in reasons] == [True] * 2 + [False] * 8
    assert reasons[0].text == "Pinned by the editors for holders of Oila Corp"
    desk.now = NOON + 60
    assert desk.ids("holder")[0] == "letter" and "notice" not in desk.ids("holder")
    desk.control("unpin", NOON + 60, article_id="letter")
    assert "letter" not in desk.ids("holder")


def test_a_pinned_version_stays_though_it_is_ignored_and_its_thread_has_a_later_one():
    desk = Desk(*thread(), *one_each()[6:])
    desk.control("pin", article_id="first")
    for _ in range(5):
        desk.see("ann", "first")
    assert desk.ids("ann")[0] == "first" and "later" not in desk.ids("ann")


def test_no_pin_overrides_a_control():
    stories = [
        article("restricted", "OILA"),
        article("gold"),
        article("muted", source="wire"),
        article("free"),
    ]
    desk = Desk(*stories)
    for story in stories:
        desk.control("pin", article_id=story.id)
    assert len(desk.ids("ann")) == 4
    desk.control("restrict", symbol="OILA")
    desk.control("mute", user_id="ann", source="wire")
    desk.publish(replace(stories[1], entitlement="gold", updated_at=NOON + 1))
    assert desk.ids("ann") == ["free"]


def test_in_a_replay_an_undated_preference_holds_throughout_and_an_impression_brings_no_feed(tmp_path):
    files = {
        "controls": [
            {"action": "mute", "user_id": "ann", "symbol": "OILA"},
            {"action": "mute", "user_id": "ann", "symbol": "BANKA", "at": NOON + 600},
            {"action": "preferences", "user_id": "idle", "entitlements": ["gold"]},
        ],
        "trades": [{"user_id": "ann", "symbol": "OILA", "side": "buy", "at": NOON + 60}],
        "impressions": [{"user_id": "ann", "article_ids": ["bank"], "at": NOON + 900}],
    }
    for name, records in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    stories = [article("oil", "OILA"), article("bank", "BANKA"), article("gold", entitlement="gold")]
    log = read_folder(tmp_path, EventSettings()).log(stories)
    feeds = [(one.users.user_ids[0], sorted(one.article_ids(0))) for one in pushed_feeds(Desk(), log)]
    assert feeds == [("ann", ["bank"]), ("ann", []), ("idle", ["bank", "gold", "oil"])]
    assert log.last(HOUR).trades == log.trades
