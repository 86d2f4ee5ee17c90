"""What framed records are read as. With --long, most tests also run against Apicurio."""

import json
import socket
import sys
from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from random import Random
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from msgspec import json as fast_json

from models.alerts.messages import Recall
from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import KIND_NAMED
from models.events.settings import EventSettings
from models.events.types import Retraction
from models.ranking.reasons.wording import Reason
from streams.feeds.encoding import Feed
from streams.feeds.items import Item
from streams.schema_registry.client import RegistryUnavailable, SchemaClient
from streams.schema_registry.frames import FrameReader
from streams.schema_registry.outputs import avro_encoder
from streams.schema_registry.settings import SchemaRegistrySettings
from tests.streams.schema_registry.producers import (
    DECIMAL,
    OPTIONS,
    SIDE,
    TRADE,
    change_event,
    connect,
    proto,
    record,
)
from tests.streams.schema_registry.servers import LOGIN, PASSWORD
from tickerfeed.settings import load_settings

AT = datetime(2026, 3, 2, 14, 30, 0, 250_000, UTC)
MICROS = round(AT.timestamp() * 1e6)
IN_NEW_YORK = AT.replace(tzinfo=ZoneInfo("America/New_York")).timestamp()
BUY = {"user_id": "ann", "symbol": "AAPL", "side": "BUY", "quantity": Decimal("10.5"), "at": AT}


@pytest.fixture(params=["stand_in", "apicurio"])
def server(request):
    return request.getfixturevalue(request.param)


def kafka_record(value, headers=()):
    return SimpleNamespace(value=value, headers=headers)


def events(server, kind, value, headers=(), **settings):
    text = FrameReader(server.settings).as_json(kafka_record(value, headers), keep_empty=kind == "positions")
    return Decoder(EventSettings(**settings)).of(KIND_NAMED[kind])(text, "place", 1.0)


@pytest.mark.parametrize("mark", ".,")
def test_avro_with_a_reference_a_decimal_and_a_timestamp(server, mark):
    schema = json.loads(json.dumps(TRADE).replace(json.dumps(SIDE), '"broker.Side"'))
    value = server.write.avro("referring", schema, BUY | {"quantity": Decimal("10.125")}, [SIDE])
    (trade,) = events(server, "trades", value, decimal_mark=mark)
    assert (trade.user_id, trade.symbol, trade.side) == ("ann", "AAPL", "buy")
    assert (trade.quantity, trade.at) == (10.125, AT.timestamp())


def test_no_digit_is_lost_or_invented(server):
    digits = "1.123456789012345678"
    (trade,) = events(server, "trades", server.write.avro("long", TRADE, BUY | {"quantity": Decimal(digits)}))
    assert trade.exact_quantity == digits
    schema = record(
        "Single", user_id=DECIMAL, symbol="string", side="string", quantity=["null", "float"], at="long"
    )
    value = server.write.avro("single", schema, BUY | {"user_id": Decimal(7), "quantity": 0.1, "at": MICROS})
    (trade,) = events(server, "trades", value)
    assert (trade.user_id, trade.quantity) == ("7", 0.1)


def test_debeziums_avro_is_mapped_and_its_clock_readings_are_local(server):
    amount = record("VariableScaleDecimal", scale="int", value="bytes")
    amount["connect.name"] = "io.debezium.data.VariableScaleDecimal"
    moment = connect("long", "io.debezium.time.MicroTimestamp")
    schema = change_event(
        account="long", symbol="string", side="string", shares=["null", amount], at=moment, until=moment
    )
    row = BUY | {"account": 7, "shares": {"scale": 2, "value": b"\x04\x1a"}, "at": MICROS, "until": 2**63 - 1}
    settings = {"time_zone": "America/New_York", "trades": {"user_id": "account", "quantity": "shares"}}
    created = server.write.avro("db.trades", schema, {"before": None, "after": row, "op": "c"})
    (trade,) = events(server, "trades", created, **settings)
    assert (trade.user_id, trade.quantity, trade.at) == ("7", 10.5, IN_NEW_YORK)
    purged = server.write.avro("db.trades", schema, {"before": row, "after": None, "op": "d"})
    assert events(server, "trades", purged, **settings) == []
    deleted = server.write.avro(
        "db.news", change_event(id="long"), {"before": {"id": 5}, "after": None, "op": "d"}
    )
    assert events(server, "news", deleted) == [Retraction("5", 1.0)]


def test_json_schema_plain_and_from_kafka_connect(server):
    plain = BUY | {"quantity": 10.5, "at": IN_NEW_YORK}
    decimal = {"title": "org.apache.kafka.connect.data.Decimal", "connect.parameters": {"scale": "2"}}
    columns = {
        "quantity": {"oneOf": [{"type": "null"}, decimal]},
        "at": {"title": "io.debezium.time.MicroTimestamp"},
    }
    row = BUY | {"quantity": b64encode(b"\x04\x1a").decode(), "at": MICROS}
    for value in (
        server.write.json("plain", {"title": "Trade", "type": "object"}, plain),
        server.write.json("connect", {"title": "Row", "type": "object", "properties": columns}, row),
    ):
        (trade,) = events(server, "trades", value, time_zone="America/New_York")
        assert (trade.quantity, trade.at) == (10.5, IN_NEW_YORK)


def test_protobuf_with_imports_and_unset_fields(server):
    message = proto.Trade(
        user_id=2**60 + 1, symbol="AAPL", quantity={"value": b"\x04\x1a", "scale": 2}, price=0.1, at=AT
    )
    (trade,) = events(server, "trades", server.write.protobuf("proto", message))
    assert (trade.user_id, trade.side, trade.at) == (str(2**60 + 1), "buy", AT.timestamp())
    assert (trade.quantity, trade.price, trade.id) == (10.5, 0.1, "place")


@pytest.mark.parametrize(("lines", "held"), [({}, []), ({"AAPL": 2.5, "MSFT": 0}, [("AAPL", "2.5")])])
def test_a_protobuf_account_may_be_empty_or_list_a_closed_position(server, lines, held):
    positions = [proto.Line(symbol=symbol, quantity=shares) for symbol, shares in lines.items()]
    value = server.write.protobuf("accounts", proto.Account(user_id="ann", at=AT, positions=positions))
    (account,) = events(server, "positions", value)
    assert [(one.symbol, one.quantity) for one in account.positions] == held


def test_a_nested_protobuf_message_is_found_by_its_indexes(server):
    value = server.write.protobuf("lines", proto.Line(symbol="F", quantity=1))
    assert FrameReader(server.settings).as_json(kafka_record(value)) == b'{"symbol":"F","quantity":1.0}'


def test_protobuf_registered_as_text(server):
    side = 'syntax = "proto3";\npackage text;\nenum Side { SIDE_UNSPECIFIED = 0; SELL = 1; }'
    order = """syntax = "proto3";
        package text;
        import "sides.proto";
        import "google/protobuf/timestamp.proto";
        message Order {
            Side side = 1; Side other = 2; google.protobuf.Timestamp at = 3; map<string, int32> tags = 4;
        }"""
    client = server.write.client
    client.register_schema("sides.proto", Schema(side, "PROTOBUF"))
    number = client.register_schema(
        "orders", Schema(order, "PROTOBUF", [SchemaReference("sides.proto", "sides.proto", 1)])
    )
    value = (
        b"\0" + number.to_bytes(4) + b"\0" + b"\x08\x01" + b"\x1a\x02\x08\x3c" + b"\x22\x05\x0a\x01k\x10\x02"
    )
    read = json.loads(FrameReader(server.settings).as_json(kafka_record(value)))
    assert read == {"side": "SELL", "at": "1970-01-01T00:01:00Z", "tags": {"k": 2}}


def test_a_guid_in_a_header_is_read_and_stays_with_the_value(stand_in):
    headers = []
    value = stand_in.write.avro(
        "guid", TRADE, BUY, headers=headers, **{"schema.id.serializer": header_schema_id_serializer}
    )
    whole = FrameReader(stand_in.settings).whole_value(kafka_record(value, headers))
    assert events(stand_in, "trades", value, headers)[0].quantity == 10.5
    assert events(stand_in, "trades", whole)[0].quantity == 10.5
    assert FrameReader(SchemaRegistrySettings()).as_json(kafka_record(b"{}", headers)) == b"{}"


def test_damage_and_unknown_schemas_are_the_records_fault(server):
    frames, random = FrameReader(server.settings), Random(1)
    avro = server.write.avro("damaged", TRADE, BUY | {"user_id": "private"})
    protobuf = server.write.protobuf("damaged-proto", proto.Trade(user_id=1, symbol="private"))
    faults = {
        "damaged": (
            avro[:-3],
            avro + b"x",
            avro.replace(b"p", b"\xff"),
            protobuf[:-1],
            protobuf[:5] + b"\x02\x7e",
        ),
        "does not know": (b"\0\0\1\0\0abc", b"\1" + b"junk" * 9),
    }
    for cause, values in faults.items():
        for value in values:
            with pytest.raises(InputError, match=cause) as caught:
                frames.as_json(kafka_record(value))
            assert "rivate" not in str(caught.value)
    decode = Decoder(EventSettings()).of(KIND_NAMED["trades"])
    for start in (avro[:5], protobuf[:5]) * 200:
        with pytest.raises(InputError):
            decode(frames.as_json(kafka_record(start + random.randbytes(random.randrange(40)))), "", 0)


def test_a_schema_is_asked_for_once_whether_known_or_not(stand_in):
    frames = FrameReader(stand_in.settings)
    records = [
        kafka_record(value) for value in (stand_in.write.avro("once", TRADE, BUY), b"\0\0\1\0\0", b"{}", None)
    ]
    before = stand_in.requests
    for _ in range(3):
        frames.fetch(frames.missing(records * 50))
    assert stand_in.requests - before == 2


def test_what_is_no_records_fault_is_an_outage_that_shows_no_credentials(stand_in, monkeypatch):
    value, right = kafka_record(stand_in.write.avro("outage", TRADE, BUY)), stand_in.settings

    def cause(settings):
        with pytest.raises(RegistryUnavailable) as caught:
            FrameReader(settings).as_json(value)
        shown = f"{caught.value} {settings}"
        assert PASSWORD not in shown and LOGIN not in shown
        return shown

    assert "check username and password" in cause(replace(right, username="other"))
    assert "certificate" in cause(replace(right, ca_file=None)).partition("SchemaRegistrySettings")[0]
    assert "check url" in cause(replace(right, url=f"{right.url}/elsewhere"))
    for status in (403, 429, 500, 503):
        monkeypatch.setattr(stand_in, "failure", status)
        assert f"answers {status}" in cause(right)


def test_the_next_url_is_tried(stand_in):
    with socket.socket() as unanswering:
        unanswering.bind(("127.0.0.1", 0))
        urls = f"https://127.0.0.1:{unanswering.getsockname()[1]}, {stand_in.url}"
        frames = FrameReader(replace(stand_in.settings, url=urls))
        assert b'"ann"' in frames.as_json(kafka_record(stand_in.write.avro("second", TRADE, BUY)))


def test_an_incompatible_output_schema_is_not_waited_out(stand_in, monkeypatch):
    monkeypatch.setattr(stand_in, "failure", 409)
    with pytest.raises(InputError, match="alerts-value as incompatible"):
        avro_encoder(SchemaClient(stand_in.settings), "alerts", Recall)


def test_confluents_deserializer_reads_an_output(server):
    recall = fast_json.encode(Recall("id", "ann", "story", "retracted"))
    value = avro_encoder(SchemaClient(server.settings), "recalls", Recall)(recall)
    read = AvroDeserializer(server.write.client, conf=dict(OPTIONS))
    assert read(value, SerializationContext("recalls", MessageField.VALUE)) == json.loads(recall)


@pytest.mark.parametrize("experiment", [{}, {"holdout": True, "rerank_skipped": True, "teams": ["a", None]}])
def test_a_feed_loses_nothing_in_avro(server, experiment):
    item = Item(
        "s", "苹果", "", "wire", "2026-03-02", ["AAPL"], 0.3, "s", 0.1234, Reason("kind", "text", ["a"])
    )
    names = dict.fromkeys(("user_id", "feed_id", "generated_at", "model", "variant"), "text")
    feed = Feed(**names, seq=2**60, items=[item, item], **experiment)
    value = avro_encoder(SchemaClient(server.settings), "feeds", Feed)(fast_json.encode(feed))
    assert fast_json.decode(FrameReader(server.settings).as_json(kafka_record(value)), type=Feed) == feed


def test_an_account_that_may_only_read_uses_a_registered_schema(stand_in, monkeypatch):
    avro_encoder(SchemaClient(stand_in.settings), "registered", Recall)
    monkeypatch.setattr(stand_in, "read_only", True)
    avro_encoder(SchemaClient(stand_in.settings), "registered", Recall)
    with pytest.raises(RegistryUnavailable, match="rights"):
        avro_encoder(SchemaClient(stand_in.settings), "unregistered", Recall)


def test_what_is_missing_is_named(stand_in, monkeypatch):
    with pytest.raises(InputError, match=r"set \[schema_registry\] url"):
        FrameReader(SchemaRegistrySettings()).as_json(kafka_record(b"\0\0\0\0\1abc"))
    with pytest.raises(InputError, match="ca_file"):
        FrameReader(replace(stand_in.settings, ca_file=Path("absent.pem")))
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(InputError, match=r"tickerfeed\[schema-registry\]"):
        FrameReader(stand_in.settings)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("URL", "https://feed:hunter2@registry", "username and password"),
        ("AVRO_OUTPUTS", '["alerts"]', "need a url"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load_settings(tmp_path, {f"TICKERFEED_SCHEMA_REGISTRY__{name}": text})
    assert "hunter2" not in str(caught.value)
