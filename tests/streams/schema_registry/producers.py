"""Brokers' schemas, and records written with them by Confluent's own serializers."""

import json
from importlib import import_module
from types import SimpleNamespace

from confluent_kafka.schema_registry import Schema, SchemaReference, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message_factory import GetMessageClass

DRAFT = "http://json-schema.org/draft-07/schema#"
OPTIONS = {"subject.name.strategy": topic_subject_name_strategy}


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def connect(kind, name):
    return {"type": kind, "connect.version": 1, "connect.name": name}


DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 18}
MILLIS = {"type": "long", "logicalType": "timestamp-millis"}
SIDE = {"type": "enum", "name": "broker.Side", "symbols": ["BUY", "SELL"]}
TRADE = record("broker.Trade", user_id="string", symbol="string", side=SIDE, quantity=DECIMAL, at=MILLIS)


def change_event(**columns):
    row = record("db.Value", **columns)
    return record("db.Envelope", before=["null", row], after=["null", "db.Value"], op="string")


class Serializers:
    def __init__(self, client):
        self.client = client

    def avro(self, topic, schema, value, references=(), headers=None, **options):
        found = []
        for other in references:
            self.client.register_schema(other["name"], Schema(json.dumps(other), "AVRO"))
            found.append(SchemaReference(other["name"], other["name"], 1))
        serializer = AvroSerializer(
            self.client, Schema(json.dumps(schema), "AVRO", found), conf=OPTIONS | options
        )
        return serializer(value, SerializationContext(topic, MessageField.VALUE, headers))

    def json(self, topic, schema, value):
        serializer = JSONSerializer(
            json.dumps({"$schema": DRAFT} | schema), self.client, conf=OPTIONS | {"validate": False}
        )
        return serializer(value, SerializationContext(topic, MessageField.VALUE))

    def protobuf(self, topic, message):
        serializer = ProtobufSerializer(type(message), self.client, OPTIONS)
        return serializer(message, SerializationContext(topic, MessageField.VALUE))


def _fields(**types):
    """Descriptors are written out, so that the tests need no protoc. A type in a list is repeated."""
    lines = []
    for number, (name, kind) in enumerate(types.items(), 1):
        label, kind = ("REPEATED", kind[0]) if isinstance(kind, list) else ("OPTIONAL", kind)
        typed = f'type_name: "{kind}"' if kind[0] == "." else f"type: TYPE_{kind.upper()}"
        lines.append(f'field {{ name: "{name}" number: {number} label: LABEL_{label} {typed} }}')
    return " ".join(lines)


def _messages():
    import_module("google.protobuf.timestamp_pb2")
    import_module("confluent_kafka.schema_registry.confluent.type.decimal_pb2")
    moment, decimal = ".google.protobuf.Timestamp", ".confluent.type.Decimal"
    trade = _fields(
        user_id="int64",
        symbol="string",
        side=".broker.Side",
        quantity=decimal,
        at=moment,
        id="int64",
        price="float",
    )
    files = (
        """name: "side.proto"
        enum_type { name: "Side" value { name: "BUY" } value { name: "SELL" number: 1 } }""",
        f"""name: "events.proto"
        dependency: ["side.proto", "google/protobuf/timestamp.proto", "confluent/type/decimal.proto"]
        message_type {{ name: "Trade" {trade} }}
        message_type {{
            name: "Account" {_fields(user_id="string", at=moment, positions=[".broker.Account.Line"])}
            nested_type {{ name: "Line" {_fields(symbol="string", quantity="double")} }}
        }}""",
    )
    pool = descriptor_pool.Default()
    for text in files:
        file = text_format.Parse(f'syntax: "proto3" package: "broker" {text}', FileDescriptorProto())
        pool.AddSerializedFile(file.SerializeToString())
    names = {"Trade": "Trade", "Account": "Account", "Line": "Account.Line"}
    return {key: GetMessageClass(pool.FindMessageTypeByName(f"broker.{name}")) for key, name in names.items()}


proto = SimpleNamespace(**_messages())
