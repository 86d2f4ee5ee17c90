"""Positions and the meaning of controls, through a worker on real Kafka and Redis."""

import json
import time
from contextlib import closing
from random import Random

import pytest
from kafka.admin import ConfigResource

from models.events.files import read_folder
from models.events.settings import EventSettings
from models.ranking.settings import FeedSettings
from models.replay import Replay
from models.users.controls import Controls
from models.users.profile import FACT_SIZE
from tests.harness import wait_until
from tests.models.users.ledger import bot_steps, expected, random_steps, record_of, topic_of
from tests.streams.desk import Desk, ids
from tests.streams.repairs import repairer_for


@pytest.fixture(scope="module")
def desk(module_site, model):
    desk = Desk(module_site)
    desk.registry.publish(model)
    desk.worker = module_site.start("worker").ready()
    yield desk
    assert desk.worker.stop() == 0, desk.worker.log
    assert "Traceback" not in desk.worker.log
    desk.close()


def profile(desk, user):
    return desk.worker.json(f"/v1/users/{user}/profile") or {}


def titles(desk):
    return {item["article_id"]: item["title"] for item in desk.worker.json("/v1/users/nobody/feed")["items"]}


def test_a_shuffled_history_gives_the_ledgers_positions_live_replayed_and_rebuilt(desk, model, tmp_path, run):
    random = Random(4)
    steps = random_steps(random, 200, rare=0.04)
    for step in random.sample(steps * 2, 400):
        desk.send(topic_of(step), record_of(step, "ledger"))
        with (tmp_path / f"{topic_of(step)}.jsonl").open("a") as file:
            print(json.dumps(record_of(step, "ledger")), file=file)
    events = read_folder(tmp_path, EventSettings())
    replay = Replay(model, FeedSettings(), Controls(events.rules))
    for event in replay.events_of(events.log([])):
        replay.add(event)
    replayed = replay.profile("ledger")
    assert events.positions
    assert replayed["positions"]
    assert (replayed["positions"], replayed["watching"]) == expected(steps)
    wait_until(lambda: profile(desk, "ledger") == replayed, "the profile that the replay gave")

    desk.drain("trades", "positions", "controls")
    with repairer_for(desk.site, run) as state:
        redis, key = state.connection.redis, state.connection.user_key("profile", "ledger")
        run(redis.hset(key, "pledger", run(redis.hget(key, "pledger"))[:FACT_SIZE]))
    assert profile(desk, "ledger") != replayed
    desk.site.run("rebuild")
    wait_until(lambda: profile(desk, "ledger") == replayed, "the same profile after a rebuild")


def test_a_holder_keeps_their_news_and_alerts_when_the_master_still_has_the_old_ticker(desk):
    desk.send(
        "positions", {"user_id": "kept", "at": time.time() - 9, "positions": [{"symbol": "F", "quantity": 5}]}
    )
    desk.control("rename", symbol="F", to="FORDX", at=time.time() - 5)
    wait_until(lambda: profile(desk, "kept").get("positions") == {"FORDX": 5})
    desk.news("ford", "Ford Motor files for bankruptcy", tickers=["F"])
    [alert] = wait_until(lambda: desk.alerts("kept"))
    assert alert["article_id"] == "ford"
    assert ids(desk.worker.json("/v1/users/kept/feed"))[0] == "ford"


def test_a_resent_original_undoes_no_correction_even_after_a_restart(desk):
    story = {"id": "fixed", "published_at": time.time() - 3600}
    for title in ("Intel loses $9 billion", "Intel loses $9 million", "Intel loses $9 billion"):
        desk.send("news", story | {"title": title}, partition=0)
    desk.send("news", story | {"id": "after", "title": "Boeing wins an order"}, partition=0)
    wait_until(lambda: "after" in titles(desk))
    assert titles(desk)["fixed"] == "Intel loses $9 million"

    assert desk.worker.stop() == 0
    desk.worker = desk.site.start("worker").ready()
    desk.send("news", story | {"title": "Intel loses $9 billion"}, partition=0)
    desk.send("news", story | {"id": "later", "title": "Nike cuts its forecast"}, partition=0)
    wait_until(lambda: "later" in titles(desk))
    assert titles(desk)["fixed"] == "Intel loses $9 million"


def test_a_resent_erasure_spares_a_returning_user_and_says_so(desk):
    user = desk.buyer("CRM")
    desk.control("erase", user_id=user)
    wait_until(lambda: not profile(desk, user))
    desk.trade(user, "INTC")
    wait_until(lambda: profile(desk, user))
    desk.control("erase", user_id=user)
    wait_until(lambda: any("erased before" in letter["error"] for letter in desk.letters()))
    assert profile(desk, user)["holdings"] == ["INTC"]
    desk.control("erase", user_id=user, at=time.time() + 3600)
    wait_until(lambda: not profile(desk, user), "an erasure that is dated ahead")


@pytest.mark.parametrize("stamped_by", ["LogAppendTime", "CreateTime"])
def test_controls_that_share_a_timestamp_apply_in_order(desk, stamped_by):
    topic = desk.cluster.topic("controls")
    with desk.cluster.admin() as admin:
        admin.alter_configs([ConfigResource("topic", topic, {"message.timestamp.type": stamped_by})])
    desk.news("zqx", "Zyquex (NASDAQ: ZQX) halts a trial", age=3600)
    wait_until(lambda: "zqx" in titles(desk))
    desk.control("restrict", symbol="ZQX")
    wait_until(lambda: "zqx" not in titles(desk))
    controls = [{"action": action, "symbol": "ZQX"} for action in ("restrict", "unrestrict")]
    with closing(desk.site.producer(linger_ms=5000)) as producer:  # One batch has one append time.
        now = round(time.time() * 1000)
        for control in controls:
            producer.send(topic, json.dumps(control).encode(), timestamp_ms=now)
        producer.flush()
    first, second = desk.site.records("controls")[-2:]
    assert first.timestamp == second.timestamp
    assert second.timestamp_type == (stamped_by == "LogAppendTime")
    wait_until(lambda: "zqx" in titles(desk))


def test_a_backlog_of_very_large_snapshots_gets_through(desk):
    def snapshot(day):
        held = [{"symbol": f"S{number}", "quantity": day} for number in range(12_000)]
        return {"user_id": "fund", "at": 1_700_000_000 + day * 86400, "positions": held}

    desk.send("positions", *map(snapshot, range(1, 21)), partition=0)
    wait_until(lambda: profile(desk, "fund").get("positions", {}).get("S0") == 20)


def test_a_split_that_is_dated_among_a_bots_merged_trades_still_gives_exact_positions(desk):
    steps = bot_steps(Random(1), 3000, ["BOTA", "BOTB"])
    steps.insert(0, {"symbol": "BOTB", "side": "buy", "quantity": 1000, "at": steps[0]["at"] - 1})
    desk.send("trades", *(record_of(step, "bot") for step in Random(1).sample(steps, len(steps))))
    desk.drain("trades")
    split = {"action": "split", "symbol": "BOTB", "ratio": 3, "at": steps[200]["at"] - 1}
    desk.send("controls", split)
    positions, _ = expected([*steps[:200], split, *steps[200:]])
    wait_until(lambda: profile(desk, "bot")["positions"] == positions, "the ledger's positions", 120)
