"""Confluent's client, with its failures sorted into those to wait out and those that waiting cannot cure."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple
from uuid import UUID

from models.errors import InputError
from streams.schema_registry.settings import SchemaRegistrySettings

TIMEOUT_SECONDS = 5.0
# The registry's own codes for a missing subject, version and schema. A bare 404 means a wrong URL.
NOT_FOUND = (40401, 40402, 40403)
REFUSED = (409, 422)  # An incompatible or invalid schema.


class RegistryUnavailable(ConnectionError):
    """No record is at fault, so a worker waits. This includes a wrong password or certificate."""


class WriterSchema(NamedTuple):
    format: str  # AVRO, PROTOBUF or JSON.
    text: str  # For Protobuf, a FileDescriptorProto in base64 if the registry can give one.
    references: dict[str, str]  # The text of each by its name, after those that it refers to.


class SchemaClient:
    """Every call blocks."""

    def __init__(self, settings: SchemaRegistrySettings) -> None:
        try:
            import fastavro  # noqa: F401  So that half an install fails now, and not at its first record.
            import google.type  # noqa: F401
            import grpc_tools  # noqa: F401
            from confluent_kafka.schema_registry import SchemaRegistryClient
        except ImportError:
            raise InputError("[schema_registry] needs `pip install 'tickerfeed[schema-registry]'`") from None
        files = {
            "ssl.ca.location": settings.ca_file,
            "ssl.certificate.location": settings.cert_file,
            "ssl.key.location": settings.key_file,
        }
        options: dict[str, Any] = {name: str(path) for name, path in files.items() if path}
        options |= {"url": ",".join(settings.urls), "timeout": TIMEOUT_SECONDS, "max.retries": 0}
        if settings.username:
            options["basic.auth.user.info"] = f"{settings.username}:{settings.password}"
        try:
            self._client: Any = SchemaRegistryClient(options)
        except OSError as error:
            raise InputError(
                f"[schema_registry]: cannot load ca_file, cert_file or key_file: {error}"
            ) from None
        self._url, self._lock = settings.url, Lock()

    def check(self) -> None:
        with self._asking("the list of subjects"):
            self._client.get_subjects()

    def schema(self, schema_id: int | UUID) -> WriterSchema:
        def fetch(form: str | None) -> Any:
            self._client.clear_caches()  # They would give one form for another.
            if isinstance(schema_id, UUID):
                return self._by_guid(schema_id, form)
            return self._client.get_schema(schema_id, fmt=form)

        def add_references(schema: Any) -> None:
            for one in schema.references or ():
                if one.name not in references:
                    found = self._client.get_version(one.subject, one.version, deleted=True, fmt=form).schema
                    add_references(found)
                    references[one.name] = str(found.schema_str)

        references: dict[str, str] = {}
        with self._asking(f"schema {schema_id}, or one that it refers to"):
            schema = fetch(None)
            if form := "serialized" if schema.schema_type == "PROTOBUF" else None:
                schema = fetch(form)
            add_references(schema)
        return WriterSchema(schema.schema_type or "AVRO", schema.schema_str, references)

    def register(self, subject: str, avro_schema: str) -> int:
        """Looks first, so that an account that may only read can use what someone else registered."""
        from confluent_kafka.schema_registry import Schema

        schema, what = Schema(avro_schema, "AVRO"), f"Tickerfeed's schema for the subject {subject}"
        try:
            with self._asking(what):
                return int(self._client.lookup_schema(subject, schema).schema_id or 0)
        except InputError:
            with self._asking(what):
                return int(self._client.register_schema(subject, schema))

    def _by_guid(self, guid: UUID, form: str | None) -> Any:
        """An older registry has no such route, and one stray record must not stop a topic for good."""
        from confluent_kafka.schema_registry.error import SchemaRegistryError

        try:
            return self._client.get_schema_by_guid(str(guid), fmt=form)
        except SchemaRegistryError as error:
            if error.http_status_code != 404:
                raise
            self._client.get_subjects()  # Fails too if the URL is wrong.
            raise SchemaRegistryError(404, NOT_FOUND[-1], "") from None

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        """No error repeats the server's answer, in which a proxy may have echoed the request's headers."""
        from confluent_kafka.schema_registry.error import SchemaRegistryError

        try:
            with self._lock:
                yield
            return
        except SchemaRegistryError as error:
            status = error.http_status_code
            if error.error_code in NOT_FOUND:
                raise InputError(f"the Schema Registry does not know {what}") from None
            if status in REFUSED:
                raise InputError(f"the Schema Registry refuses {what} as incompatible or invalid") from None
            advice = {401: "username and password", 403: "the account's rights", 404: "url"}.get(status)
            cause = f"answers {status}" + (f": check {advice} in [schema_registry]" if advice else "")
        except Exception as error:  # The client lets through whatever its HTTP and JSON libraries raise.
            detail = str(error) if type(error).__name__ == "ConnectError" else type(error).__name__
            cause = f"gives no usable answer ({detail})"
        raise RegistryUnavailable(f"the Schema Registry at {self._url} {cause}")
