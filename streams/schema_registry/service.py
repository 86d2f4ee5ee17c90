"""A worker's use of the Schema Registry: off the event loop, and waiting out its outages."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar

from streams.runtime.outages import Dependency
from streams.schema_registry.client import RegistryUnavailable
from streams.schema_registry.frames import FrameReader, KafkaRecord
from streams.schema_registry.outputs import avro_encoder
from streams.schema_registry.settings import SchemaRegistrySettings

Result = TypeVar("Result")


class SchemaService(Dependency):
    """It counts as down only while a schema is awaited, since records of known schemas do not need it."""

    def __init__(self, settings: SchemaRegistrySettings) -> None:
        super().__init__("schema registry", lambda error: isinstance(error, RegistryUnavailable))
        self.frames = FrameReader(settings)
        self.encoders: dict[str, Callable[[bytes], bytes]] = {}  # By role, for the outputs that are in Avro.
        self._outputs = settings.avro_outputs
        self._turn = asyncio.Lock()  # So that a registry that hangs holds one thread, not one for each agent.

    async def fetch_for(self, records: Iterable[KafkaRecord]) -> None:
        """Afterwards `frames` reads these records without blocking."""
        if missing := self.frames.missing(records):
            await self.retry(partial(self._in_thread, partial(self.frames.fetch, missing)))

    async def register_outputs(self, topic_of: Callable[[str], str], types: Mapping[str, type]) -> None:
        for role in self._outputs:
            assert self.frames.client
            register = partial(avro_encoder, self.frames.client, topic_of(role), types[role])
            self.encoders[role] = await self.retry(partial(self._in_thread, register))

    async def _in_thread(self, call: Callable[[], Result]) -> Result:
        async with self._turn:
            return await asyncio.to_thread(call)
