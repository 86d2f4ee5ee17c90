"""Protobuf payloads as JSON, with the field names of the .proto file."""

from collections.abc import Callable, Iterator
from datetime import date, time
from decimal import Decimal
from functools import cache
from io import BytesIO
from typing import Any

import msgspec
from fastavro import schemaless_reader
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

from models.events.debezium import VARIABLE_DECIMAL, scaled_decimal
from streams.schema_registry.client import WriterSchema
from streams.schema_registry.descriptors import file_descriptors
from streams.schema_registry.numbers import exact_number, widened

_WRAPPERS = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
_SCALAR_MESSAGES: dict[str, Callable[[Any], Any]] = {
    **{f"google.protobuf.{name}Value": lambda one: one.value for name in _WRAPPERS},
    "google.protobuf.FloatValue": lambda one: widened(one.value),
    **{
        f"google.protobuf.{name}": MessageToDict
        for name in ("Timestamp", "Duration", "Struct", "Value", "ListValue")
    },
    "google.type.Date": lambda one: date(one.year, one.month, one.day) if one.year and one.day else None,
    "google.type.TimeOfDay": lambda one: time(one.hours, one.minutes, one.seconds, one.nanos // 1000),
    "google.type.Decimal": lambda one: one.value,
    "google.type.Money": lambda one: exact_number(one.units + Decimal(one.nanos).scaleb(-9)),
    "confluent.type.Decimal": lambda one: exact_number(scaled_decimal(one.value, one.scale)),
}


def reader(schema: WriterSchema) -> Callable[[bytes, bool], bytes]:
    pool, files = DescriptorPool(), file_descriptors(schema)
    for file in files:
        pool.Add(file)
    root = files[-1]

    @cache
    def message_class(path: tuple[int, ...]) -> Any:
        names, choices = [root.package] if root.package else [], root.message_type
        for index in path:
            names.append(choices[index].name)
            choices = choices[index].nested_type
        return GetMessageClass(pool.FindMessageTypeByName(".".join(names)))

    def read(payload: bytes, keep_empty: bool) -> bytes:
        stream = BytesIO(payload)
        message = message_class(tuple(_message_path(stream)) or (0,)).FromString(stream.read())
        return msgspec.json.encode(_document(message, keep_empty))

    return read


def _message_path(stream: BytesIO) -> Iterator[Any]:
    """Which of the file's messages follows: a count and that many indexes, each written as an Avro int."""
    count: Any = schemaless_reader(stream, "int", None)
    return (schemaless_reader(stream, "int", None) for _ in range(count))


def _document(message: Any, keep_empty: bool, in_list: bool = False) -> Any:
    """Protobuf sends nothing for a zero or an empty list, and these are read as missing.

    Otherwise every trade without an id would have the id 0. An account is the exception: with `keep_empty`
    its list of positions may be empty, and a line in the list may be for 0 shares.
    """
    descriptor = message.DESCRIPTOR
    if convert := _SCALAR_MESSAGES.get(descriptor.full_name):
        return convert(message)
    if descriptor.name == VARIABLE_DECIMAL.rpartition(".")[2]:
        return exact_number(scaled_decimal(message.value, message.scale))
    document: dict[str, Any] = {}
    for field in descriptor.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            if field.message_type and field.message_type.GetOptions().map_entry:
                kind = field.message_type.fields_by_name["value"]
                document[field.name] = {str(key): _value(kind, value[key], keep_empty) for key in value}
            elif value or keep_empty:
                document[field.name] = [_value(field, one, keep_empty, True) for one in value]
        elif (
            message.HasField(field.name)
            if field.has_presence
            else value or _zero_is_a_value(field) or (keep_empty and in_list and value == 0)
        ):
            document[field.name] = _value(field, value, keep_empty)
    return document


def _zero_is_a_value(field: Any) -> bool:
    if field.enum_type:
        return not field.enum_type.values[0].name.upper().endswith(("UNSPECIFIED", "UNKNOWN"))
    return bool(field.type == FieldDescriptor.TYPE_BOOL)


def _value(field: Any, value: Any, keep_empty: bool, in_list: bool = False) -> Any:
    if field.message_type:
        return _document(value, keep_empty, in_list)
    if field.enum_type and (choice := field.enum_type.values_by_number.get(value)):
        return choice.name
    return widened(value) if field.type == FieldDescriptor.TYPE_FLOAT else value
