"""What Redis holds about stories: a trace of each, and recent reads."""

import struct
from collections.abc import Sequence

from models.events import wire
from models.events.keys import key_of
from models.events.types import Article
from streams.state.connection import RedisConnection

_version = struct.Struct("<d")


class ArticleStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._keep, self._popularity = map(connection.script, ("keep", "heat"))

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
