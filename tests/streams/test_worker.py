"""One worker on real Kafka and Redis, shared by the tests. Each has stocks and users of its own."""

import base64
import json
import time
from urllib.parse import quote

import pytest
from redis import Redis

from models.events import wire
from models.users.profile import COMPACT_EVERY, FACT_SIZE, MAX_READS
from streams.kafka.topics import PLACE_HEADER
from streams.runtime.shards import shard_of
from tests.harness import wait_until
from tests.streams.desk import Desk, ids

OLD = 3600  # Too old for an alert.


@pytest.fixture(scope="module")
def desk(module_site, model):
    module_site.configure('[alerts]\nlevel = "all"\ndaily_cap = 2\n')
    desk = Desk(module_site)
    desk.registry.publish(model)
    desk.worker = module_site.start("worker").ready()
    desk.redis = Redis.from_url(module_site.settings.redis)
    yield desk
    assert desk.worker.stop() == 0, desk.worker.log
    assert "Traceback" not in desk.worker.log
    desk.close()


def holding(article):
    return lambda feed: article in ids(feed)


def lacking(article):
    return lambda feed: article not in ids(feed)


def shard_key(desk, user):
    return f"{desk.cluster.prefix}tickerfeed:{{{shard_of(user.encode())}}}"


def profile(desk, user):
    return desk.worker.json(f"/v1/users/{quote(user, safe='')}/profile")


def served(desk, user):
    return desk.worker.json(f"/v1/users/{user}/feed")


def shown(desk, id_, title, **fields):
    """Publishes a story, and waits until the worker has it."""
    count = desk.worker.metric("window_articles")
    desk.news(id_, title, **fields)
    wait_until(lambda: desk.worker.metric("window_articles") > count)


def test_a_trade_gives_a_feed_led_by_news_on_the_stock(desk):
    shown(desk, "chips", "Nvidia raises its forecast", age=OLD)
    shown(desk, "films", "Netflix adds subscribers", age=OLD - 60)
    user = desk.buyer("nvda")

    feed = desk.feed(user)
    assert ids(feed)[0] == "chips"
    assert feed["model"] == desk.registry.live_version()
    assert "stock:NVDA" in feed["items"][0]["reason"]["path"], feed
    assert ids(served(desk, user)) == ids(feed)
    assert profile(desk, user)["holdings"] == ["NVDA"]

    desk.click(user, "chips")
    assert desk.feed(user, lacking("chips"))["seq"] > feed["seq"]
    assert desk.worker.metric("event_to_feed_seconds_count") >= 1


def test_news_that_follows_a_trade_refreshes_the_feed(desk):
    user = desk.buyer("ORCL")
    desk.news("late", "Oracle wins a contract", age=OLD)
    assert ids(desk.feed(user, holding("late")))[0] == "late"


def test_a_repeat_counts_once_and_still_sends_a_feed(desk):
    for _ in range(2):
        count = len(desk.feeds("twice"))
        desk.trade("twice", "MU", id="t1")
        wait_until(lambda: len(desk.feeds("twice")) > count)  # noqa: B023
    desk.click("twice", "x", id="t1")  # Another kind, so another event.
    click = {"user_id": "twice", "article_id": "x", "at": 1e9}
    desk.send("clicks", click, click)  # Without ids, each record is an event.
    desk.send("clicks", click, click, headers=[(PLACE_HEADER, b"first:0:7")])  # One, redriven twice.
    desk.drain("trades", "clicks")
    assert profile(desk, "twice")["events"] == {"trades": 1, "clicks": 4}


def test_bad_records_become_dead_letters_and_the_rest_go_on(desk):
    trade = {"user_id": "careless", "symbol": "NOSUCH", "side": "buy", "at": time.time()}
    bad = [b"\xff\xfe\x00", b"null", json.dumps(trade | {"at": 4e9}).encode(), b'"' + b"x" * 2_000_000 + b'"']
    desk.send("trades", *bad, trade)
    desk.send("trades", None, key=b"a tombstone")
    desk.drain("trades")

    letters = desk.letters()
    assert sorted(base64.b64decode(letter["value"]) for letter in letters) == sorted(bad)
    assert all(letter["error"] and letter["topic"] == desk.cluster.topic("trades") for letter in letters)
    assert desk.worker.metric("dead_letters_total", topic="trades") == len(bad)
    assert profile(desk, "careless")["holdings"] == ["NOSUCH"]
    assert desk.worker.metric("unknown_symbols_total") == 1


def test_awkward_user_ids_stay_apart(desk):
    users = ["a", "a:b", "seen:a", "a/b", "{a}", "张 三", "a%2Fb"]
    for number, user in enumerate(users):
        desk.trade(user, f"60000{number}")
    for number, user in enumerate(users):
        desk.feed(user)
        assert profile(desk, user)["holdings"] == [f"60000{number}.SH"]


def test_a_correction_and_a_retraction_send_feeds_again(desk):
    user = desk.buyer("ADBE")
    story = {"id": "fixed", "published_at": time.time() - OLD}
    desk.send("news", story | {"title": "Adobe profit falls", "updated_at": time.time() - 2})
    desk.feed(user, holding("fixed"))
    desk.send("news", story | {"title": "Adobe profit rises"})
    desk.feed(user, lambda feed: feed["items"][0]["title"] == "Adobe profit rises")
    desk.send("news", {"id": "fixed", "retracted": True})
    desk.feed(user, lacking("fixed"))
    assert "fixed" not in ids(served(desk, user))


def test_a_restriction_holds_on_every_path_until_it_is_lifted(desk):
    user = desk.buyer("VZ")
    desk.news("barred", "Verizon buys a rival", age=OLD)
    desk.feed(user, holding("barred"))

    desk.control("restrict", symbol="vz")
    desk.feed(user, lacking("barred"))
    shown(desk, "barred-2", "Verizon chief resigns")
    assert not {"barred", "barred-2"} & {*ids(served(desk, user)), *ids(served(desk, "a-stranger"))}

    desk.control("unrestrict", symbol="VZ")
    desk.feed(user, holding("barred"))
    assert not desk.alerts(user)


def test_a_holder_is_alerted_once_a_story_up_to_the_cap(desk):
    holder, other = desk.buyer("TSLA"), desk.buyer("DIS")
    desk.news("stale", "Tesla opened a plant this morning", age=OLD)
    desk.news("recall", "Tesla recalls two million cars over a steering fault")
    wait_until(lambda: desk.alerts(holder))
    desk.news("copy", "Tesla recalls two million cars over a steering fault")
    desk.news("second", "Tesla names a new finance chief")
    wait_until(lambda: len(desk.alerts(holder)) >= 2)
    desk.news("third", "Tesla sponsors a county fair")
    wait_until(lambda: desk.worker.metric("alerts_capped_total"))

    alerts = desk.alerts(holder)
    assert [alert["article_id"] for alert in alerts] == ["recall", "second"]
    assert "stock:TSLA" in alerts[0]["reason"]["path"]
    assert not desk.alerts(other)


def test_a_correction_replaces_its_alert_and_reaches_those_whom_it_newly_concerns(desk):
    first, second = desk.buyer("COST"), desk.buyer("PEP")
    desk.news("mixed-up", "$COST names a new chief")
    wait_until(lambda: desk.alerts(first))
    desk.news("mixed-up", "$COST and $PEP swap their chiefs")
    wait_until(lambda: desk.alerts(second))
    wait_until(lambda: len(desk.alerts(first)) > 1)
    (old, new), (recall,) = desk.alerts(first), desk.read("recalls")[first]
    assert (recall["alert_id"], recall["cause"]) == (old["id"], "corrected")
    assert new["id"] != old["id"]


def test_a_purchase_that_the_story_overtook_still_brings_its_alert(desk):
    desk.news("overtaking", "$MCD halts its sales")
    desk.trade("overtaken", "MCD")
    assert [alert["article_id"] for alert in wait_until(lambda: desk.alerts("overtaken"))] == ["overtaking"]


def test_another_programs_record_on_an_internal_topic_is_skipped(desk):
    for role in ("articles", "activity", "rules"):
        desk.send(role, b'{"not": "ours"}', key=b"key")
    wait_until(lambda: desk.worker.log.count("is not a Tickerfeed record") == 3)
    desk.buyer("KO")


def test_opting_out_gives_the_common_feed_and_no_alerts(desk):
    def personal(feed):
        return any("stock:CSCO" in item["reason"]["path"] for item in feed["items"])

    quiet, witness = desk.buyer("CSCO"), desk.buyer("CSCO")
    desk.news("routers", "Cisco sells more routers", age=OLD)
    desk.feed(quiet, personal)
    desk.control("opt_out", user_id=quiet)
    desk.feed(quiet, lambda feed: not personal(feed))
    assert ids(served(desk, quiet)) == ids(served(desk, "a-stranger"))

    desk.news("breach", "Cisco reports a breach")
    wait_until(lambda: desk.alerts(witness))
    assert not desk.alerts(quiet)
    desk.control("opt_in", user_id=quiet)
    desk.feed(quiet, personal)


def test_erasure_leaves_no_trace_and_outlasts_a_replay(desk):
    user, then = desk.buyer("CRM"), time.time()
    desk.news("deal", "Salesforce agrees a takeover")
    wait_until(lambda: desk.alerts(user))
    desk.control("erase", user_id=user)
    wait_until(lambda: desk.feeds(user)[-1] is None)

    desk.trade(user, "CRM", at=then - 1)
    desk.drain("trades")
    assert desk.feeds(user)[-1] is None
    assert profile(desk, user) is None
    prefix = f"{desk.cluster.prefix}tickerfeed:"
    assert not list(desk.redis.scan_iter(f"{prefix}*{user}*", count=10_000))
    assert not list(desk.redis.hscan_iter(shard_key(desk, user), f"*{user}"))

    desk.trade(user, "INTC")
    desk.feed(user)
    assert profile(desk, user)["holdings"] == ["INTC"]


def test_a_worker_that_finds_another_writer_has_the_owner_publish_again(desk):
    user = desk.buyer("QCOM")
    desk.drain("trades")
    desk.redis.hset(
        shard_key(desk, user), "#", desk.redis.hget(shard_key(desk, user), "#")[:-8] + b"another!"
    )
    desk.trade(user, "QCOM", "sell")
    desk.drain("trades")
    assert [wire.FORMAT, ["refresh", user, None]] in desk.site.read("activity")
    wait_until(lambda: len(desk.feeds(user)) >= 3)


def test_a_bot_neither_trends_nor_grows(desk):
    shown(desk, "pushed", "A story that only a bot reads", age=40 * OLD)
    click = {"user_id": "bot", "article_id": "pushed", "at": time.time()}
    desk.send("clicks", *[click] * 5000)
    wait_until(lambda: (profile(desk, "bot") or {}).get("events") == {"trades": 0, "clicks": 5000})
    desk.drain("clicks")

    assert sum(len(events) for _, *events in desk.site.read("overflow")) > 1000
    prefix = f"{desk.cluster.prefix}tickerfeed:"
    assert desk.redis.hstrlen(shard_key(desk, "bot"), "pbot") <= (MAX_READS + COMPACT_EVERY) * FACT_SIZE
    assert int(desk.redis.get(f"{prefix}{{heat}}:bytes")) < 5000
    assert "pushed" not in ids(served(desk, "a-stranger"))[:3]


def test_a_corrupt_model_is_refused_and_a_sound_one_swapped_in(desk, model, tmp_path):
    shown(desk, "dell", "Dell ships servers", age=OLD)
    old = desk.registry.live_version()
    elsewhere = type(desk.registry)(tmp_path)
    corrupt = elsewhere.publish(model)
    next((tmp_path / corrupt / "space").iterdir()).write_bytes(b"not a model")
    (tmp_path / corrupt).rename(desk.registry.folder / corrupt)
    wait_until(lambda: desk.worker.metric("models_refused_total"))
    assert desk.feed(desk.buyer("DELL"))["model"] == old

    user = desk.buyer("AMAT")
    new = desk.registry.publish(model)
    wait_until(lambda: desk.worker.metric("model_info", version=new))
    feed = desk.feed(desk.buyer("DELL"))
    assert (feed["model"], ids(feed)[0]) == (new, "dell")
    desk.news("tools", "Applied Materials halts shipments")
    assert wait_until(lambda: desk.alerts(user))[0]["model"] == new


def test_the_live_master_tells_the_market_of_each_trade_in_an_array(desk):
    trades = [
        {"user_id": "bulk", "symbol": symbol, "side": side, "quantity": "1,000", "at": time.time()}
        for symbol, side in (("700", "buy"), ("KO", "Dividend"), ("9988", "Limit buy"))
    ]
    desk.send("trades", json.dumps(trades).encode())
    positions = wait_until(lambda: (profile(desk, "bulk") or {}).get("positions"))
    assert positions == {"0700.HK": 1000, "9988.HK": 1000}


def test_breaking_news_is_linked_and_alerted_ahead_of_a_backlog_of_stories(desk):
    holder, linked = desk.buyer("MRNA"), desk.worker.metric("articles_total")
    body = "The fair opens on Friday, and families are welcome. " * 40
    trivia = [
        {
            "id": f"fair-{n}",
            "title": f"County fair number {n} opens",
            "body": body,
            "published_at": time.time(),
        }
        for n in range(2000)
    ]
    urgent = {
        "id": "bankrupt",
        "title": "Moderna files for bankruptcy protection",
        "published_at": time.time(),
    }
    desk.send("news", *trivia, urgent, partition=0)
    assert wait_until(lambda: desk.alerts(holder))[0]["article_id"] == "bankrupt"
    wait_until(lambda: desk.worker.metric("articles_total") >= linked + len(trivia))
    order = [record.key for record in desk.site.records("articles")]
    assert order.index(b"bankrupt") < order.index(b"fair-1999")
    assert len(desk.alerts(holder)) == 1
