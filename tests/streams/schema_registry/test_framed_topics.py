"""Framed inputs and Avro outputs through a worker on real Kafka."""

import json
import time
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from streams.clients import Clients
from streams.ingest.decoding import RecordDecoder
from streams.kafka.redrive import redrive_letters
from streams.schema_registry.frames import RETRY_SECONDS
from streams.serving.rule_recovery import rules_from_inputs
from tests.streams.schema_registry.producers import OPTIONS, TRADE, proto, record
from tests.streams.schema_registry.servers import LOGIN, PASSWORD, USERNAME
from tickerfeed.audit_trail import audit_trail
from tickerfeed.checkup import check_everything, check_schema_registry
from tickerfeed.commands.worker import worker_config
from tickerfeed.input_history import read_input_activity


@pytest.fixture(scope="module")
def site(module_site, stand_in, model):
    module_site.configure(f"""
        [alerts]
        level = "all"
        [schema_registry]
        url = "{stand_in.url}"
        username = "{USERNAME}"
        ca_file = "{stand_in.certificate}"
        avro_outputs = ["recommendations", "alerts", "recalls"]
    """)
    module_site.env["TICKERFEED_SCHEMA_REGISTRY__PASSWORD"] = PASSWORD
    module_site.settings.registry.publish(model)
    module_site.worker = worker = module_site.start("worker").ready()
    yield module_site
    assert worker.stop() == 0, worker.log
    assert not any(text in worker.log for text in ("Traceback", PASSWORD, LOGIN)), worker.log


def buy(user):
    return {
        "user_id": user,
        "symbol": "AAPL",
        "side": "BUY",
        "quantity": Decimal("2.5"),
        "at": datetime.now(UTC),
    }


def holds(site, user):
    return (site.worker.json(f"/v1/users/{user}/profile") or {}).get("positions")


def output(site, stand_in, role, user):
    """As Confluent's deserializer reads it."""
    read = AvroDeserializer(stand_in.write.client, conf=dict(OPTIONS))
    context = SerializationContext(site.cluster.topic(role), MessageField.VALUE)
    return [read(one.value, context) for one in site.records(role) if one.key == user.encode()]


def test_every_format_shares_a_topic_and_is_read_again_for_the_archive(site, stand_in):
    write, now, users = stand_in.write, time.time(), ["avro", "77", "schema", "plain"]
    as_json = {"quantity": 2.5, "at": now}
    message = proto.Trade(
        user_id=77, symbol="AAPL", quantity={"value": b"\x19", "scale": 1}, at=datetime.now(UTC)
    )
    values = [
        write.avro("trades", TRADE, buy("avro")),
        write.protobuf("trades", message),
        write.json("trades", {"title": "Trade"}, buy("schema") | as_json),
        buy("plain") | as_json,
    ]
    site.send("trades", values)
    site.worker.wait_until(lambda: all(holds(site, user) for user in users))
    assert all(holds(site, user) == holds(site, "plain") for user in users)
    lots = read_input_activity(site.settings, worker_config(site.settings))
    again = {event.user_id: event.quantity for lot in lots for event in lot}
    assert again.items() >= dict.fromkeys(users, 2.5).items()


def test_outputs_are_avro_and_still_audited_tailed_and_erased(site, stand_in, model, run):
    def sent(role):
        return output(site, stand_in, role, "holder")

    write, until = stand_in.write, site.worker.wait_until
    site.send("trades", [write.avro("trades", TRADE, buy("holder"))])
    until(lambda: sent("recommendations"))
    site.send(
        "news",
        [{"id": "s", "title": "Apple cuts its forecast", "tickers": ["AAPL"], "published_at": time.time()}],
    )
    (alert,) = until(lambda: sent("alerts"))
    feed = until(lambda: next((one for one in sent("recommendations") if one["items"]), None))
    assert feed["items"][0].keys() == site.worker.json("/v1/users/holder/feed")["items"][0].keys()
    assert alert["reason"]["kind"] == feed["items"][0]["reason"]["kind"] == "holding"
    site.send(
        "news",
        [
            write.avro(
                "news", record("Gone", id="string", retracted="boolean"), {"id": "s", "retracted": True}
            )
        ],
    )
    assert until(lambda: sent("recalls"))[0]["alert_id"] == alert["id"]

    assert json.loads(site.run("tail", "alerts", "--key", "holder", "--no-follow").stdout) == alert
    entries = audit_trail(site.settings, "holder").entries
    assert {entry["kind"] for entry in entries} >= {"feed", "alert", "recall"}
    assert feed["feed_id"] in {entry.get("feed_id") for entry in entries}

    erase = {"action": "erase", "user_id": "holder"}
    site.send("controls", [write.avro("controls", record("Erase", action="string", user_id="string"), erase)])
    until(lambda: sent("recommendations")[-1] is None, "the tombstone")

    async def recovered():
        clients = Clients(worker_config(site.settings))
        decoder = RecordDecoder(clients, site.settings.events, lambda: model)
        try:
            while len(rules := await rules_from_inputs(clients, decoder, routed=True)) < 2:
                assert time.monotonic() < deadline, rules
            return rules
        finally:
            await clients.close()

    deadline = time.monotonic() + 60
    assert len(run(recovered())) == 2


def test_an_outage_is_waited_out(site, stand_in, monkeypatch):
    value = stand_in.write.avro("trades", TRADE | {"name": "broker.Newer"}, buy("patient"))
    letters = len(site.records("dead_letters"))
    assert next(check_schema_registry(site.settings)).verdict == "ok"
    with monkeypatch.context() as patch:
        patch.setattr(stand_in, "failure", 503)
        site.send("trades", [value])
        site.worker.wait_until(
            lambda: "schema registry" in site.worker.get("/readyz")[1], "/readyz to say so"
        )
        (finding,) = (one for one in check_everything(site.settings) if one.subject == "schemas")
        assert finding.verdict == "FAILED" and "answers 503" in finding.text
        assert not holds(site, "patient")
    site.worker.wait_until(lambda: holds(site, "patient"))
    site.worker.ready()
    assert len(site.records("dead_letters")) == letters


def test_an_unknown_schema_is_a_dead_letter_that_can_be_sent_again(site, stand_in):
    value = stand_in.write.avro("trades", TRADE | {"name": "broker.Lost"}, buy("late"))
    stand_in.hidden.add(number := int.from_bytes(value[1:5]))
    site.send("trades", [value])
    (letter,) = site.worker.wait_until(lambda: site.read("dead_letters"))
    assert f"does not know schema {number}" in letter["error"]
    stand_in.hidden.clear()
    time.sleep(RETRY_SECONDS)
    assert redrive_letters(site.cluster)["sent"] == 1
    site.worker.wait_until(lambda: holds(site, "late"))
