"""The connection to Redis, the name of every key, and the running of scripts."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import Any, NamedTuple

from redis.asyncio import RedisCluster
from redis.exceptions import NoScriptError, ResponseError

from models.errors import InputError
from streams.runtime.shards import SHARDS, shard_of
from streams.settings import WorkerSettings
from streams.state.client import client_for

FORMAT = 2
LOWEST_VERSION = (6, 2)

ScriptCall = tuple[Sequence[object], Sequence[object]]  # KEYS and ARGV.


class StoredState(NamedTuple):
    """The `state` hash. What it lacks is 0."""

    format: float = 0
    migrating: float = 0  # 1 until the last key of format 1 is gone.
    migrated_at: float = 0
    lost_at: float = 0  # When Redis was last found to have lost data.
    lost_since: float = 0  # The time of the last write that it still had then.

    @property
    def needs_migration(self) -> bool:
        return self.format == 1 or bool(self.migrating)


class RedisConnection:
    """Calls fail with redis-py's errors. Each is safe to repeat."""

    def __init__(self, url: str, prefix: str, settings: WorkerSettings) -> None:
        self.redis = client_for(url)
        self.is_cluster = isinstance(self.redis, RedisCluster)
        self.prefix = f"{prefix}tickerfeed:"
        self.settings = settings
        self.profile_seconds = math.ceil(settings.profile_days * 86400)
        self.dedupe_seconds = math.ceil(settings.dedupe_days * 86400)
        # The braces are a hash tag: a Cluster keeps all of a shard's keys on one node.
        self.shard_keys = [f"{self.prefix}{{{shard}}}".encode() for shard in range(SHARDS)]

    def key(self, kind: str, name: object = None) -> str:
        """What a producer chose comes last, so that no id can reach another's key."""
        return f"{self.prefix}{kind}" if name is None else f"{self.prefix}{kind}:{name}"

    def user_key(self, kind: str, user_id: str) -> bytes:
        """A user's own key. A "profile" has none, so that kind gives the hash of their shard."""
        name = user_id.encode()
        shard = self.shard_keys[shard_of(name)]
        return shard if kind == "profile" else b"%b:%b:%b" % (shard, kind.encode(), name)

    async def run(self, script: str, calls: Sequence[ScriptCall]) -> list[Any]:
        """The reply to each call. On a Cluster, the keys of one call must share a slot."""
        source, digest = _script(script)
        commands = [("EVALSHA", digest, len(keys), *keys, *args) for keys, args in calls]
        try:
            return await self.execute(commands)
        except NoScriptError:
            # In a pipeline some calls may have run. EVAL also teaches the script to just those nodes.
            return await self.execute([("EVAL", source, *command[2:]) for command in commands])

    async def execute(self, commands: Sequence[Sequence[object]]) -> list[Any]:
        """In one round trip to each node."""
        if len(commands) == 1:
            return [await self.redis.execute_command(*commands[0])]
        pipeline = self.redis.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(await pipeline.execute())

    async def run_per_shard(self, script: str, parts: Mapping[int, bytes], *args: object) -> list[Any]:
        """Runs a script on shards, in the order given: in one call, or on a Cluster in one call each.

        KEYS has the shards' hashes. ARGV has their `parts` end to end, and then `args`.
        """
        keys = self.shard_keys
        if self.is_cluster or not parts:
            return await self.run(script, [([keys[shard]], [part, *args]) for shard, part in parts.items()])
        return await self.run(script, [([keys[one] for one in parts], [b"".join(parts.values()), *args])])

    async def run_per_user(
        self,
        script: str,
        kinds: Sequence[str],
        user_ids: Sequence[str],
        args: Sequence[object] = (),
        values: Sequence[object] | None = None,
    ) -> list[Any]:
        """Runs a script over users, atomically for each, and returns its reply for each.

        KEYS has one key of each kind for the first user, then for the second, and so on. ARGV has `args`,
        and then each user's item of `values`.
        """
        groups: dict[int, list[int]] = defaultdict(list)
        for row, user_id in enumerate(user_ids):
            groups[shard_of(user_id.encode()) if self.is_cluster else 0].append(row)
        calls = [
            (
                [self.user_key(kind, user_ids[row]) for row in rows for kind in kinds],
                [*args, *(values[row] for row in rows if values)],
            )
            for rows in groups.values()
        ]
        replies: list[Any] = [None] * len(user_ids)
        for rows, theirs in zip(groups.values(), await self.run(script, calls), strict=True):
            for row, reply in zip(rows, theirs or (), strict=False):
                replies[row] = reply
        return replies

    async def state(self) -> StoredState:
        """Raises InputError if a later release wrote it."""
        values = await self.redis.hmget(self.key("state"), StoredState._fields)
        if values[0] not in (None, b"1", b"%d" % FORMAT):
            raise InputError(
                f"the state in Redis is of format {values[0].decode(errors='replace')!r}, and this release "
                f"reads formats 1 and {FORMAT}: upgrade Tickerfeed, or delete the keys that start with "
                f"{self.prefix} and run `tickerfeed rebuild`"
            )
        return StoredState(*(float(value or 0) for value in values))

    async def save_state(self, **fields: float) -> None:
        await self.redis.hset(self.key("state"), mapping={"format": FORMAT, **fields})

    async def server_info(self) -> dict[str, Any]:
        """INFO, or nothing if it is refused. Raises InputError for a server that the URL does not suit."""
        info: dict[str, Any] = {}
        with suppress(ResponseError):
            info = await self.redis.info()
        version = str(info.get("redis_version", ""))
        if version and tuple(map(int, version.split(".")[:2])) < LOWEST_VERSION:
            raise InputError(
                "Redis is of version {}, and {}.{} is the lowest".format(version, *LOWEST_VERSION)
            )
        if info.get("cluster_enabled") and not self.is_cluster:
            raise InputError("Redis is a Cluster: begin TICKERFEED_REDIS with redis+cluster://")
        return info

    async def reconnect(self) -> None:
        """After a failover, open connections still lead to the old primary, and a new one finds the new."""
        if not self.is_cluster:  # That client asks for the new primary by itself.
            await self.redis.connection_pool.disconnect(inuse_connections=False)

    async def close(self) -> None:
        await self.redis.aclose()


@cache
def _script(name: str) -> tuple[str, str]:
    """Its source and SHA-1. Lua has no imports here, so each script follows the functions that they share."""
    source = "".join(files("streams.state").joinpath(f"{one}.lua").read_text() for one in ("shared", name))
    return source, sha1(source.encode(), usedforsecurity=False).hexdigest()
