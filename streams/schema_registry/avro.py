"""Avro payloads as JSON, with decimals and Debezium's times decoded."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import msgspec
from fastavro import parse_schema, schemaless_reader
from fastavro.read import LOGICAL_READERS

from models.events.debezium import TIME_TYPES, VARIABLE_DECIMAL, scaled_decimal, time_text
from streams.schema_registry.client import WriterSchema
from streams.schema_registry.numbers import exact_number, widened


def _decimal(value: Any, schema: Any, _: Any) -> Any:
    parts = (value["value"], value["scale"]) if isinstance(value, dict) else (value, schema.get("scale", 0))
    return exact_number(scaled_decimal(*parts))


def _clock_reading(value: Any, schema: Any, _: Any) -> Any:
    return time_text(schema["connect.name"], value)


# Logical types of our own, which `_annotated` gives to the parts of a schema that need converting.
LOGICAL_READERS.update(dict.fromkeys(("bytes-exact", "fixed-exact", "record-exact"), _decimal))
LOGICAL_READERS.update(dict.fromkeys(("int-connect", "long-connect"), _clock_reading))
LOGICAL_READERS["float-shortest"] = lambda value, *_: widened(value)


def reader(schema: WriterSchema) -> Callable[[bytes, bool], bytes]:
    named: dict[str, Any] = {}
    for text in (*schema.references.values(), schema.text):
        parsed = parse_schema(_annotated(msgspec.json.decode(text)), named)

    def read(payload: bytes, _: bool) -> bytes:
        stream = BytesIO(payload)
        document = schemaless_reader(stream, parsed, None)
        if stream.tell() != len(payload):
            raise ValueError("bytes are left over")
        return msgspec.json.encode(document)

    return read


def _annotated(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_annotated, schema))
    if isinstance(schema, str):
        return {"type": "float", "logicalType": "shortest"} if schema == "float" else schema
    if "fields" in schema:
        schema["fields"] = [
            {"name": field["name"], "type": _annotated(field["type"])} for field in schema["fields"]
        ]
    for key in schema.keys() & {"items", "values"}:
        schema[key] = _annotated(schema[key])
    if schema.get("logicalType") == "local-timestamp-nanos":
        schema["connect.name"] = "io.debezium.time.NanoTimestamp"  # The same thing, which fastavro lacks.
    if schema["type"] == "float":
        schema["logicalType"] = "shortest"
    elif schema.get("connect.name") in TIME_TYPES:
        schema["logicalType"] = "connect"
    elif schema.get("logicalType") == "decimal" or schema.get("connect.name") == VARIABLE_DECIMAL:
        schema["logicalType"] = "exact"
    return schema
