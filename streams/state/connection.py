"""The connection to Redis, the prefix of every key, and the format of what is stored."""

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from models.errors import InputError
from streams.settings import WorkerSettings

FORMAT = 1


class State(NamedTuple):
    since: float  # When this Redis was first written to.
    restored: float  # When the last finished rebuild began, or 0.


class RedisConnection:
    """Calls fail with redis-py's errors. Each is safe to repeat."""

    def __init__(self, url: str, prefix: str, settings: WorkerSettings) -> None:
        # Blocking, so that a burst of HTTP requests waits for a connection and is not taken for an outage.
        pool = BlockingConnectionPool.from_url(
            url, protocol=2, socket_timeout=5, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
        )
        # redis-py's types do not tell its async client from the other.
        self.redis: Any = Redis.from_pool(pool)
        self.prefix = f"{prefix}tickerfeed:"
        self.settings = settings
        self.profile_seconds = math.ceil(settings.profile_days * 86400)
        self.dedupe_seconds = math.ceil(settings.dedupe_days * 86400)

    def key(self, kind: str, name: object = None) -> str:
        """What a producer chose comes last, so that no id can reach another's key."""
        return f"{self.prefix}{kind}" if name is None else f"{self.prefix}{kind}:{name}"

    def script(self, name: str) -> Callable[..., Awaitable[Any]]:
        source = files("streams.state").joinpath(f"{name}.lua").read_text()
        script: Callable[..., Awaitable[Any]] = self.redis.register_script(source)
        return script

    async def run_per_user(
        self,
        script: str,
        kinds: Sequence[str],
        user_ids: Sequence[str],
        args: Sequence[object] = (),
        values: Sequence[object] | None = None,
    ) -> list[Any]:
        """Runs a script over users, atomically for each, and returns its reply for each, if it gives any.

        KEYS has one key of each kind for the first user, then for the second, and so on. ARGV has `args`,
        and then each user's item of `values`.
        """
        keys = [self.user_key(kind, user_id) for user_id in user_ids for kind in kinds]
        return await self.script(script)(keys=keys, args=[*args, *(values or ())]) or []

    def user_key(self, kind: str, user_id: str) -> str:
        return self.key(kind, user_id)

    async def state(self) -> State:
        """Raises InputError if another version of Tickerfeed wrote the state."""
        found, since, restored = await self.redis.hmget(self.key("state"), "format", "since", "restored")
        if found not in (None, b"%d" % FORMAT):
            raise InputError(
                f"the state in Redis is of format {found.decode(errors='replace')!r}, and this release reads "
                f"format {FORMAT}: delete the keys that start with {self.prefix} and run `tickerfeed rebuild`"
            )
        return State(float(since or time.time()), float(restored or 0))

    async def announce_restore(self, began: float) -> None:
        await self.redis.hset(self.key("state"), "restored", began)

    async def close(self) -> None:
        await self.redis.aclose()
