"""What Redis holds about stories: a trace of each, recent reads, and who has been alerted."""

import math
import struct
from collections.abc import Collection, Sequence
from enum import IntEnum

from models.events import wire
from models.events.keys import key_of
from models.events.types import Article
from streams.state.connection import RedisConnection

_version = struct.Struct("<d")
_key = struct.Struct("<q").pack

ALERT_MEMORY_DAYS = 4


class Verdict(IntEnum):
    TOLD_ALREADY = 0
    SEND = 1
    OVER_CAP = 2


class ArticleStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._keep, self._popularity, self._claim, self._confirm = map(
            connection.script, ("keep", "heat", "claim", "confirm")
        )

    async def keep(self, articles: Sequence[Article]) -> None:
        """For joining to clicks once the story has left the window. The later version wins."""
        await self._keep(
            keys=[self._connection.key("article", key_of(article.id)) for article in articles],
            args=[
                self._connection.profile_seconds,
                *(_version.pack(article.updated_at) + wire.encode(article.trace()) for article in articles),
            ],
        )

    async def traces(self, keys: Sequence[int]) -> list[Article | None]:
        values = await self._connection.redis.mget([self._connection.key("article", key) for key in keys])
        return [wire.decode_article(value[_version.size :]) if value else None for value in values]

    async def add_reads(self, reads: bytes) -> None:
        connection = self._connection
        limit = round(connection.settings.heat_megabytes * 1e6)
        await self._popularity(keys=[connection.key("heat"), connection.key("state")], args=[reads, limit])

    async def reads_after(self, position: bytes) -> tuple[bytes, list[bytes]]:
        """The next position, and some of what the workers added after this one. Start at b"0"."""
        entries = await self._connection.redis.xrange(
            self._connection.key("heat"), b"(" + position, count=100
        )
        return entries[-1][0] if entries else position, [fields[b"reads"] for _, fields in entries]

    async def claim(
        self, user_ids: Sequence[str], story: int, article_id: str, day: int, cap: int
    ) -> list[int]:
        """A Verdict for each user. An alert is granted again until it is confirmed, so a crash loses none."""
        verdicts: list[int] = await self._claim(
            keys=self._alerted_keys(user_ids),
            args=[_key(story), _key(key_of(article_id)), day, cap, ALERT_MEMORY_DAYS],
        )
        return verdicts

    async def confirm(self, user_ids: Sequence[str], article_id: str) -> None:
        await self._confirm(keys=self._alerted_keys(user_ids), args=[_key(key_of(article_id))])

    async def announced(self, sending: str) -> set[int]:
        """The partitions whose users have had their alerts in this sending."""
        return set(map(int, await self._connection.redis.smembers(self._announced_key(sending))))

    async def mark_announced(self, sending: str, partitions: Collection[int], seconds: float) -> None:
        key = self._announced_key(sending)
        await (
            self._connection.redis.pipeline().sadd(key, *partitions).expire(key, math.ceil(seconds)).execute()
        )

    def _alerted_keys(self, user_ids: Sequence[str]) -> list[str]:
        return [self._connection.key("alerted", user_id) for user_id in user_ids]

    def _announced_key(self, sending: str) -> str:
        return self._connection.key("announced", key_of(sending))
