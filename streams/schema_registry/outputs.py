"""Writing output topics in Avro, with schemas made from the same types as the files in schemas/."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import msgspec
from msgspec import inspect

from streams.schema_registry.client import SchemaClient

_PRIMITIVES = {
    inspect.StrType: "string",
    inspect.LiteralType: "string",  # Not an enum, so that a new choice breaks no consumer.
    inspect.IntType: "long",
    inspect.FloatType: "double",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
}


def avro_schema(record: type) -> Any:
    defined = set()

    def convert(kind: inspect.Type) -> Any:
        if isinstance(kind, inspect.ListType):
            return {"type": "array", "items": convert(kind.item_type)}
        if isinstance(kind, inspect.UnionType):  # Avro takes a default to be of the first type.
            return sorted(map(convert, kind.types), key=lambda choice: choice != "null")
        if not isinstance(kind, inspect.StructType):
            return _PRIMITIVES[type(kind)]
        if (name := f"tickerfeed.{kind.cls.__name__}") in defined:
            return name
        defined.add(name)
        fields = [
            {"name": field.encode_name, "type": convert(field.type)}
            | ({} if field.default is msgspec.NODEFAULT else {"default": field.default})
            for field in kind.fields
        ]
        return {"type": "record", "name": name, "fields": fields}

    return convert(inspect.type_info(record))


def avro_encoder(client: SchemaClient, topic: str, record: type) -> Callable[[bytes], bytes]:
    """Registers the schema, which blocks. The result turns a record's JSON into a frame."""
    from fastavro import parse_schema, schemaless_writer

    schema = avro_schema(record)
    schema_id = client.register(f"{topic}-value", msgspec.json.encode(schema).decode())
    start, parsed = b"\0" + schema_id.to_bytes(4), parse_schema(schema)

    def encode(value: bytes) -> bytes:
        stream = BytesIO()
        schemaless_writer(stream, parsed, msgspec.json.decode(value))
        return start + stream.getvalue()

    return encode
