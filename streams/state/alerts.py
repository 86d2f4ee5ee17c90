"""What Redis holds about alerts: who has had which story, and which partitions a story has reached."""

import math
import struct
from collections.abc import Collection, Sequence
from enum import IntEnum

from models.events.keys import key_of
from streams.state.connection import RedisConnection

_key = struct.Struct("<q").pack

ALERT_MEMORY_DAYS = 4


class Verdict(IntEnum):
    TOLD_ALREADY = 0
    SEND = 1
    OVER_CAP = 2


class AlertStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection

    async def claim(
        self, user_ids: Sequence[str], story: int, article_id: str, day: int, cap: int
    ) -> list[int]:
        """A Verdict for each user. An alert is granted again until it is confirmed, so a crash loses none."""
        args = [_key(story), _key(key_of(article_id)), day, cap, ALERT_MEMORY_DAYS]
        return await self._connection.run_per_user("claim", ["alerted"], user_ids, args)

    async def confirm(self, user_ids: Sequence[str], article_id: str) -> None:
        await self._connection.run_per_user("confirm", ["alerted"], user_ids, [_key(key_of(article_id))])

    async def announced(self, sending: str) -> set[int]:
        """The partitions whose users have had their alerts in this sending."""
        return set(map(int, await self._connection.redis.smembers(self._announced_key(sending))))

    async def mark_announced(self, sending: str, partitions: Collection[int], seconds: float) -> None:
        key = self._announced_key(sending)
        await (
            self._connection.redis.pipeline().sadd(key, *partitions).expire(key, math.ceil(seconds)).execute()
        )

    def _announced_key(self, sending: str) -> str:
        return self._connection.key("announced", key_of(sending))
