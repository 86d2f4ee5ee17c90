"""Debezium's change events, and Kafka Connect's envelope of a schema and a payload."""

from base64 import b64decode
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from models.errors import InputError
from models.events.expressions import Document

CHANGE_KEYS = frozenset(("payload", "op", "__deleted", "__op"))  # A change event has one of these.

_EPOCH = datetime(1970, 1, 1)
# Microseconds in each type's unit, and how it is written. Such columns hold a clock's reading, with no zone.
_DAY, _MOMENT, _CLOCK = "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%f", "%H:%M:%S.%f"
TIME_TYPES = {
    "io.debezium.time.Date": (86400e6, _DAY),
    "io.debezium.time.Timestamp": (1e3, _MOMENT),
    "io.debezium.time.MicroTimestamp": (1, _MOMENT),
    "io.debezium.time.NanoTimestamp": (1e-3, _MOMENT),
    "io.debezium.time.Time": (1e3, _CLOCK),
    "io.debezium.time.MicroTime": (1, _CLOCK),
    "io.debezium.time.NanoTime": (1e-3, _CLOCK),
    "org.apache.kafka.connect.data.Date": (86400e6, _DAY),
    "org.apache.kafka.connect.data.Time": (1e3, _CLOCK),
}
DECIMAL = "org.apache.kafka.connect.data.Decimal"
VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal"
_UNAVAILABLE = "__debezium_unavailable_value"  # A large column that the update left as it was.


class RowChange(NamedTuple):
    envelope: Document  # The record, with `after` always the row, even for a delete.
    row: Document | None  # None for a truncation or a heartbeat.
    is_delete: bool
    is_update: bool = False
    before: Document | None = None  # An update's earlier row, if the database logs it.


def row_change(document: Document) -> RowChange | None:
    """None if the record is no change event. Decimals and times in the row become text."""
    payload = document.get("payload", document)
    if not isinstance(payload, dict):
        return None
    has_envelope = "op" in payload and ("after" in payload or "before" in payload)
    is_flattened = (
        "__deleted" in payload or "__op" in payload or (payload is not document and "schema" in document)
    )
    if not (has_envelope or is_flattened):
        return None
    try:
        fields = _fields(document.get("schema"))
        if has_envelope:
            row = payload.get("after") or payload.get("before")
            fields, is_delete = _fields(fields.get("after")), payload["op"] == "d"
        else:
            row, is_delete = payload, payload.get("__deleted") in (True, "true") or payload.get("__op") == "d"
        if not isinstance(row, dict):
            return RowChange(document, None, is_delete)
        is_update = payload.get("op" if has_envelope else "__op") == "u"
        before = payload.get("before") if has_envelope and is_update else None
        for each in (row,) if before is None or before is row else (row, before):
            each.update({name: _plain(value, fields.get(name, {})) for name, value in each.items()})
    except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError):
        raise InputError("a value of the change event does not match its schema") from None
    if has_envelope:
        payload["after"] = row
    return RowChange(document, row, is_delete, is_update, before)


def _fields(schema: Any) -> dict[str, Document]:
    return {each["field"]: each for each in schema.get("fields", ())} if isinstance(schema, dict) else {}


def _plain(value: Any, schema: Document) -> Any:
    kind = schema.get("name")
    if isinstance(value, dict) and value.keys() == {"scale", "value"}:
        return _decimal(value["value"], value["scale"])
    if kind == DECIMAL and isinstance(value, str):
        return _decimal(value, schema["parameters"]["scale"])
    if kind in TIME_TYPES and isinstance(value, int):
        return time_text(kind, value)
    return None if value == _UNAVAILABLE else value


def time_text(kind: str, value: int) -> str | int:
    """A value off the calendar, such as PostgreSQL's infinity, stays a number: its column may go unused."""
    microseconds, form = TIME_TYPES[kind]
    try:
        return (_EPOCH + timedelta(microseconds=value * microseconds)).strftime(form)
    except OverflowError:
        return value


def _decimal(encoded: str, scale: int | str) -> str:
    return f"{scaled_decimal(b64decode(encoded, validate=True), scale):f}"


def scaled_decimal(unscaled: bytes, scale: int | str) -> Decimal:
    """The unscaled integer is in two's complement, big end first."""
    if abs(int(scale)) > 100:
        raise ValueError
    return Decimal(f"{int.from_bytes(unscaled, 'big', signed=True)}E{-int(scale)}")
