"""JSON Schema payloads. They are JSON already, but for Kafka Connect's decimals and times."""

from base64 import b64decode
from collections.abc import Callable
from typing import Any

import msgspec

from models.events.debezium import DECIMAL, TIME_TYPES, scaled_decimal, time_text
from streams.schema_registry.client import WriterSchema
from streams.schema_registry.numbers import exact_number


def reader(schema: WriterSchema) -> Callable[[bytes, bool], bytes]:
    if not any(name in schema.text for name in (DECIMAL, *TIME_TYPES)):
        return lambda payload, _: payload
    root = msgspec.json.decode(schema.text)
    return lambda payload, _: msgspec.json.encode(_decoded(msgspec.json.decode(payload), root))


def _decoded(value: Any, schema: Any) -> Any:
    """Connect's converter gives a type's name as its `title`, and an optional one as `oneOf` it and null."""
    schema = next((one for one in schema.get("oneOf", ()) if one.get("type") != "null"), schema)
    name = schema.get("title")
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        return {key: _decoded(part, properties.get(key, {})) for key, part in value.items()}
    if isinstance(value, list):
        return [_decoded(part, schema.get("items", {})) for part in value]
    if name == DECIMAL and isinstance(value, str):
        scale = schema["connect.parameters"]["scale"]
        return exact_number(scaled_decimal(b64decode(value, validate=True), scale))
    return time_text(name, value) if name in TIME_TYPES and isinstance(value, int) else value
