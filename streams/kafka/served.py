"""Writes the lists that are served over HTTP to the `served` topic, for the audit trail."""

import asyncio

from streams.kafka.producer import BatchProducer


class ServedLog:
    """Lists that come while a write is under way share the next one."""

    def __init__(self, producer: BatchProducer) -> None:
        self._producer = producer
        self._turn = asyncio.Lock()
        self._waiting: list[tuple[str, bytes]] = []
        self._next_write: asyncio.Task[None] | None = None

    async def record(self, user_id: str, body: bytes) -> None:
        """Returns once the brokers have it."""
        self._waiting.append((user_id, body))
        if self._next_write is None:
            self._next_write = asyncio.create_task(self._write())
        await asyncio.shield(self._next_write)  # A caller that gives up must not cancel the others' write.

    async def _write(self) -> None:
        async with self._turn:
            lists, self._waiting, self._next_write = self._waiting, [], None
            keys = [user_id.encode() for user_id, _ in lists]
            await self._producer.send("served", keys, [body for _, body in lists])
