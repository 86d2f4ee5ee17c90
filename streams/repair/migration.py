"""Moving the state from format 1, with keys for each user, to format 2, with a hash for each shard.

A shard is written in one step, and its old keys are deleted only then, so any worker can take over from one
that was killed.
"""

import asyncio
import logging
import struct
import time
from collections.abc import Sequence
from contextlib import closing
from itertools import chain

from models.alerts.history import history_from_format_1
from models.events.types import Activity
from models.users.description import symbol_keys
from models.users.format_1 import format_1_identity_of, from_format_1
from streams.kafka.monitor import TopicMonitor
from streams.repair.spool import ShardSpool
from streams.repair.topics import Partitions, checkpoint_fields, offsets_at
from streams.runtime.shards import shard_of
from streams.state.articles import POPULARITY_KEYS
from streams.state.connection import RedisConnection
from streams.state.layout import (
    FEED,
    HEADER,
    HEADER_FIELD,
    IDENTITIES,
    MIGRATED_FIELD,
    OFFSET,
    OLD_IDENTITIES,
    PROFILE,
    SYMBOL,
    symbol_field,
)
from streams.state.shards import Fields, ShardStore

log = logging.getLogger(__name__)

GROUP_BYTES = 30_000  # Of user ids, for the shards that are moved together.
SCAN_KEYS = 5000
CLOCK_SKEW_SECONDS = 5  # Between Redis and whoever stamped a record.
EARLY_SECONDS = 300  # How far ahead of its arrival an event's time may be.
_identity = struct.Struct("<8sI")


def counted_in_format_1(event: Activity, old_identities: bytes) -> bool:
    """That format knew an event by its id alone. One from after that id arrived is another event."""
    place = old_identities.find(format_1_identity_of(event)) if old_identities else -1
    return place >= 0 and event.at <= _identity.unpack_from(old_identities, place)[1] + EARLY_SECONDS


class Migration:
    def __init__(self, connection: RedisConnection, topics: TopicMonitor, partitions: Partitions) -> None:
        self._connection, self._topics, self._partitions = connection, topics, partitions
        self._shards = ShardStore(connection)

    async def run(self) -> None:
        connection, redis, key = self._connection, self._connection.redis, self._connection.key
        log.info("migrating the state in Redis from format 1")
        # From here on, a worker of the earlier release exits instead of writing.
        await connection.save_state(migrating=1, migrated_at=time.time())
        seq = float(await redis.hget(key("state"), "seq") or 0)
        is_current = await self._is_current(seq)
        symbols = {SYMBOL + field: name for field, name in (await redis.hgetall(key("symbols"))).items()}
        with closing(ShardSpool(str)) as spool:
            async for found in redis.scan_iter(key("profile", "*"), SCAN_KEYS):
                name = found.removeprefix(key("profile", "").encode())
                spool.add(shard_of(name), name.decode())
            for group in spool.groups(GROUP_BYTES):
                await self._move({shard: spool.take(shard) for shard in group}, symbols, seq, is_current)
        await self._move_alerts()
        reads, reads_size = map(key, POPULARITY_KEYS)
        if await redis.exists(key("heat")):
            await redis.set(reads_size, await redis.hget(key("state"), "heat_bytes") or 0)
            await redis.rename(key("heat"), reads)
        for kind in ("seen", "announced"):
            await connection.execute(
                [("UNLINK", one) async for one in redis.scan_iter(key(kind, "*"), SCAN_KEYS)]
            )
        await redis.unlink(key("symbols"))
        unused = set(await redis.hkeys(key("state"))) - {b"format", b"migrated_at"}
        await redis.hdel(key("state"), "migrating", *unused)

    async def _is_current(self, seq: float) -> bool:
        """False for an old snapshot: the workers have counted records from after its last write."""
        activity = self._partitions["activity"]
        after = round(seq / 1000 + 1000 * CLOCK_SKEW_SECONDS)
        first = await self._topics.ask(
            lambda admin: offsets_at(admin, [one.address for one in activity], after)
        )
        return not any(0 <= first[one.address] < one.committed for one in activity)

    async def _move(self, users: dict[int, list[str]], symbols: Fields, seq: float, is_current: bool) -> None:
        connection, key = self._connection, self._connection.key
        await self._shards.pause(users)
        headers = await self._shards.headers(checkpoint_fields(self._partitions))
        changes: dict[int, Fields] = {shard: {} for shard in users}
        for shard, user_ids in users.items():
            if not headers["epoch"][shard]:
                fields = changes[shard] = await self._read(shard, user_ids, symbols)
                fields[HEADER_FIELD] = HEADER.pack(time.time(), seq, bytes(8))
                fields[MIGRATED_FIELD] = b"1"
                # With no checkpoints, the shard is rebuilt next.
                for partitions in self._partitions.values() if is_current else ():
                    own = partitions[shard % len(partitions)]
                    fields[own.field] = OFFSET.pack(own.committed)
        await self._shards.resume(changes)
        old = [key(kind, user_id) for user_id in chain(*users.values()) for kind in ("profile", "seen")]
        await connection.redis.unlink(*old, *(key("feeds", f"{shard:04}") for shard in users))

    async def _read(self, shard: int, user_ids: Sequence[str], symbols: Fields) -> Fields:
        connection, key = self._connection, self._connection.key
        pipeline = connection.redis.pipeline(transaction=False).hgetall(key("feeds", f"{shard:04}"))
        for user_id in user_ids:
            pipeline.get(key("profile", user_id)).ttl(key("profile", user_id))
            pipeline.zrange(key("seen", user_id), 0, -1, withscores=True)
        feeds, *replies = await pipeline.execute()

        def convert() -> Fields:
            fields = {FEED + name: feed for name, feed in feeds.items()}
            now = time.time()
            for user_id, old, ttl, seen in zip(
                user_ids, replies[::3], replies[1::3], replies[2::3], strict=True
            ):
                if old:
                    name, profile = user_id.encode(), from_format_1(old)
                    written = min(now, now + ttl - connection.profile_seconds) if ttl > 0 else now
                    fields[PROFILE + name] = profile
                    fields[IDENTITIES + name] = _identity.pack(bytes(8), max(int(written), 0))
                    fields[OLD_IDENTITIES + name] = b"".join(
                        [_identity.pack(one, int(at)) for one, at in seen]
                    )
                    fields |= {one: symbols.get(one, b"") for one in map(symbol_field, symbol_keys(profile))}
            return fields

        return await asyncio.to_thread(convert)

    async def _move_alerts(self) -> None:
        connection, prefix = self._connection, self._connection.key("alerted", "")
        cursor = None
        while cursor != 0:
            cursor, keys = await connection.redis.scan(cursor or 0, f"{prefix}*", SCAN_KEYS)
            replies = await connection.execute([(name, key) for key in keys for name in ("GET", "TTL")])
            commands: list[Sequence[object]] = []
            for key, old, ttl in zip(keys, replies[::2], replies[1::2], strict=True):
                if old and (history := history_from_format_1(old)):
                    new = connection.user_key("alerts", key.decode().removeprefix(prefix))
                    commands.append(("SET", new, history, "NX", "EX", max(ttl, 1)))
                commands.append(("UNLINK", key))
            await connection.execute(commands)
