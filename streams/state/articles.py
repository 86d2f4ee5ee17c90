"""What Redis holds about stories: an abridged copy of each, and recent reads."""

import struct
from collections.abc import Sequence

from models.events import wire
from models.events.keys import key_of
from models.events.types import Article
from streams.state.connection import RedisConnection

_version = struct.Struct("<d")


# The two keys share a hash tag, so that one script may write both.
POPULARITY_KEYS = ("{heat}", "{heat}:bytes")


class ArticleStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._reads, self._reads_size = map(connection.key, POPULARITY_KEYS)

    async def keep(self, articles: Sequence[Article]) -> None:
        """For joining to clicks once the story has left the window. The later version wins."""
        connection = self._connection
        calls = [
            (
                [connection.key("article", key_of(article.id))],
                [
                    _version.pack(article.updated_at) + wire.encode(article.trace()),
                    connection.profile_seconds,
                ],
            )
            for article in articles
        ]
        await connection.run("keep", calls)

    async def read(self, keys: Sequence[int]) -> list[Article | None]:
        connection = self._connection
        mget = connection.redis.mget_nonatomic if connection.is_cluster else connection.redis.mget
        values = await mget([connection.key("article", key) for key in keys])
        return [wire.decode_article(value[_version.size :]) if value else None for value in values]

    async def add_reads(self, reads: bytes) -> None:
        limit = round(self._connection.settings.heat_megabytes * 1e6)
        await self._connection.run("add_reads", [([self._reads, self._reads_size], [reads, limit])])

    async def reads_after(self, position: bytes) -> tuple[bytes, list[bytes]]:
        """The next position, and some of what the workers added after this one. Start at b"0"."""
        entries = await self._connection.redis.xrange(self._reads, b"(" + position, count=100)
        return entries[-1][0] if entries else position, [fields[b"reads"] for _, fields in entries]
