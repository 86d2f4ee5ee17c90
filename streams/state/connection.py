"""The connection to Redis, the prefix of every key, and the format of what is stored."""

import math
import time
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, NamedTuple

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from models.errors import InputError
from streams.settings import WorkerSettings

FORMAT = 1


class State(NamedTuple):
    since: float  # When this Redis was first written to.
    restores: int  # Changes with each rebuild.


class Connection:
    """Calls fail with redis-py's errors. Each is safe to repeat."""

    def __init__(self, url: str, prefix: str, settings: WorkerSettings) -> None:
        try:
            # Any, because redis-py's types do not tell its async client from the other.
            self.redis: Any = Redis.from_url(
                url, protocol=2, socket_timeout=5, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
            )
        except ValueError:
            # The library's message could quote the password.
            raise InputError("TICKERFEED_REDIS must be a redis://, rediss:// or unix:// URL") from None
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

    async def state(self) -> State:
        """Raises InputError if another version of Tickerfeed wrote the state."""
        found, since, restores = await self.redis.hmget(self.key("state"), "format", "since", "restores")
        if found not in (None, b"%d" % FORMAT):
            raise InputError(
                f"the state in Redis is of format {found.decode(errors='replace')!r}, and this release reads "
                f"format {FORMAT}: delete the keys that start with {self.prefix} and run `tickerfeed rebuild`"
            )
        return State(float(since or time.time()), int(restores or 0))

    async def announce_restore(self) -> None:
        await self.redis.hset(self.key("state"), "restores", time.time_ns())

    async def close(self) -> None:
        await self.redis.aclose()
