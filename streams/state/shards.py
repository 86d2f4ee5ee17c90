"""Whole shards, as a repair sees them: their headers, and pausing them to write what they lack."""

import os
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from models.arrays import Records
from streams.runtime.shards import SHARDS
from streams.state.checkpoints import COUNTED_TOPICS
from streams.state.connection import RedisConnection
from streams.state.layout import BUCKETED, IDENTITIES, listed, sized

# The epoch of a missing shard is 0, and a checkpoint that a shard lacks is -1.
HEADERS = np.dtype([(name, "<f8") for name in ("epoch", "seq", "paused", *COUNTED_TOPICS)])

Fields = dict[bytes, bytes]


class RepairInterrupted(Exception):
    """Redis lost data again, or another process took the repair over. It has to start again."""


class ShardStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._token = os.urandom(8)

    async def headers(self, fields: Mapping[str, Sequence[bytes]]) -> Records:
        """Shape (SHARDS,). `fields` names the checkpoint of each partition of each topic."""
        first, second = (fields[role] for role in COUNTED_TOPICS)
        parts = {shard: first[shard % len(first)] + second[shard % len(second)] for shard in range(SHARDS)}
        return np.frombuffer(b"".join(await self._connection.run_per_shard("headers", parts)), HEADERS)

    async def pause(self, shards: Iterable[int]) -> None:
        await self._connection.run_per_shard("pause", dict.fromkeys(shards, b""), self._token)

    async def read(self, wanted: Mapping[int, Sequence[bytes] | None]) -> dict[int, Fields]:
        """At least these fields of each shard, or given None all of them."""
        found = await self._read(wanted)
        bucketed = [
            shard
            for shard, fields in found.items()
            if wanted[shard] and any(BUCKETED in fields[field] for field in fields if field[:1] == IDENTITIES)
        ]
        return found | await self._read(dict.fromkeys(bucketed))

    async def _read(self, wanted: Mapping[int, Sequence[bytes] | None]) -> dict[int, Fields]:
        keys = self._connection.shard_keys
        commands = [
            ("HGETALL", keys[shard]) if fields is None else ("HMGET", keys[shard], *fields)
            for shard, fields in wanted.items()
        ]
        replies = zip(wanted.items(), await self._connection.execute(commands), strict=True)
        return {
            shard: reply
            if fields is None
            else {f: value for f, value in zip(fields, reply, strict=True) if value}
            for (shard, fields), reply in replies
        }

    async def resume(self, changes: Mapping[int, Fields]) -> None:
        """Writes to shards that this store paused, and opens them. A field given b"" is deleted."""
        parts = {
            shard: listed([sized(field) + sized(value) for field, value in fields.items()])
            for shard, fields in changes.items()
        }
        if not all(await self._connection.run_per_shard("resume", parts, self._token)):
            raise RepairInterrupted
