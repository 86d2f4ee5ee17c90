"""Making exact again the few profiles whose positions have become an estimate.

A very active user's old trades are merged. An event, a split or an erasure that is dated among them can be
applied exactly only from the user's whole history.
"""

import asyncio
import logging
import math
import time
from collections.abc import Iterable

from streams.repair.repairer import Repairer, is_passing
from streams.runtime.outages import Dependency
from streams.runtime.shards import shard_of
from streams.state.connection import RedisConnection

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0
SHARE = 0.02  # Of one worker's time. Each round reads the whole archive.


class EstimatedProfiles:
    def __init__(self, connection: RedisConnection) -> None:
        self._redis = connection.redis
        self._shards, self._resting = connection.key("estimated"), connection.key("estimated-rest")

    async def add(self, user_ids: Iterable[str]) -> None:
        await self._redis.hset(
            self._shards, mapping={shard_of(one.encode()): time.time() for one in user_ids}
        )

    async def keep_rebuilding(self, repairer: Repairer, redis: Dependency) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await redis.retry(lambda: self._rebuild(repairer))

    async def _rebuild(self, repairer: Repairer) -> None:
        if not (due := await self._redis.hgetall(self._shards)) or await self._redis.exists(self._resting):
            return
        began = time.monotonic()
        try:
            if await repairer.repair(list(map(int, due))) is None:
                return
            # A shard that was asked for again meanwhile stays due.
            if done := dict(due.items() & (await self._redis.hgetall(self._shards)).items()):
                await self._redis.hdel(self._shards, *done)
        except Exception as error:
            if not is_passing(error):
                raise
            log.warning("some profiles stay estimates for now: %s", error)
        await self._redis.set(self._resting, 1, ex=math.ceil((time.monotonic() - began) / SHARE))
