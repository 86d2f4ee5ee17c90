"""From framed records to JSON, which the rest of Tickerfeed reads as if the producer had sent it.

A frame is a 0 and a schema's id in 4 bytes, or a 1 and its GUID in 16, and then the payload.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol
from uuid import UUID

from models.errors import InputError
from models.events.wire import Foreign
from streams.schema_registry.client import SchemaClient, WriterSchema
from streams.schema_registry.settings import SchemaRegistrySettings

ID_HEADER = "__value_schema_id"  # Newer serializers can put the start of the frame here.
ABOVE_FRAMES = b"\x02"  # Every frame sorts below this, and no JSON does.
RETRY_SECONDS = 5.0  # How long a schema stays unknown, so that a flood of records is not one of requests.
FORGET_SECONDS = 600.0

SchemaId = int | UUID
# Takes a payload, and whether to keep the empty values that Protobuf cannot tell from missing ones.
PayloadReader = Callable[[bytes, bool], bytes]


class KafkaRecord(Protocol):
    @property
    def value(self) -> bytes | None: ...

    @property
    def headers(self) -> Sequence[tuple[str, bytes]]: ...


class _Failure(NamedTuple):
    message: str
    at: float


class FrameReader:
    """Keeps each schema for good, as an id never changes its meaning."""

    def __init__(self, settings: SchemaRegistrySettings) -> None:
        self.client = SchemaClient(settings) if settings.url else None
        self._readers: dict[SchemaId, PayloadReader] = {}
        self._failures: dict[SchemaId, _Failure] = {}

    def whole_value(self, record: KafkaRecord) -> bytes:
        """With the schema's id in front, if that came in a header."""
        value = record.value or b""
        for name, start in record.headers:
            if name == ID_HEADER and start and (self.client or not value.startswith(b"{")):
                return start + value
        return value

    def missing(self, records: Iterable[KafkaRecord]) -> set[SchemaId]:
        """The schemas to fetch first, if `as_json` must not block on these records."""
        if not self.client:
            return set()
        framed = (
            one for one in records if one.value is not None and (one.headers or one.value < ABOVE_FRAMES)
        )
        ids = {frame[0] for one in framed if (frame := _split(self.whole_value(one)))}
        return set(filter(self._is_due, ids))

    def fetch(self, ids: Iterable[SchemaId]) -> None:
        """Blocks, and may raise RegistryUnavailable."""
        assert self.client
        for schema_id, failure in list(self._failures.items()):
            if failure.at < time.monotonic() - FORGET_SECONDS:
                self._failures.pop(schema_id, None)
        for schema_id in filter(self._is_due, ids):
            try:
                self._readers[schema_id] = _reader_for(schema_id, self.client.schema(schema_id))
            except InputError as error:
                self._failures[schema_id] = _Failure(str(error), time.monotonic())

    def as_json(self, record: KafkaRecord, keep_empty: bool = False) -> bytes:
        """A value with no frame comes back as it is. Fetches a schema that it has never asked for."""
        value = self.whole_value(record)
        if not (frame := _split(value)):
            return value
        schema_id, payload = frame
        if schema_id not in self._readers:
            if not self.client:
                raise InputError("not JSON, but framed for a Schema Registry: set [schema_registry] url")
            if schema_id not in self._failures:
                self.fetch([schema_id])
            if schema_id not in self._readers:
                raise InputError(self._failures[schema_id].message)
        try:
            return self._readers[schema_id](payload, keep_empty)
        except Exception:  # Damaged bytes raise errors of many kinds, and some quote the record.
            raise Foreign(f"the payload is damaged, or was not written with schema {schema_id}") from None

    def _is_due(self, schema_id: SchemaId) -> bool:
        failure = self._failures.get(schema_id)
        return schema_id not in self._readers and not (
            failure and failure.at > time.monotonic() - RETRY_SECONDS
        )


def _split(value: bytes) -> tuple[SchemaId, bytes] | None:
    # An id is a positive Java int. A registry answers others as it does a wrong URL.
    if len(value) >= 5 and value[0] == 0 and value[1] < 128:
        return int.from_bytes(value[1:5]), value[5:]
    if len(value) >= 17 and value[0] == 1:
        return UUID(bytes=value[1:17]), value[17:]
    return None


def _reader_for(schema_id: SchemaId, schema: WriterSchema) -> PayloadReader:
    from streams.schema_registry import avro, json_schema, protobuf  # These need the extra.

    formats = {"AVRO": avro.reader, "PROTOBUF": protobuf.reader, "JSON": json_schema.reader}
    try:
        return formats[schema.format](schema)
    except Exception as error:  # Likewise of many kinds. A schema holds no user's data.
        raise InputError(f"schema {schema_id} cannot be used: {str(error)[:200]}") from None
