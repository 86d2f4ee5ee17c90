"""How far the workers have read each topic, and the gaps that they met.

Kafka forgets a group's offsets when its topic is deleted, and after a week with no member. Those are
just the times when records go missing, so the offsets are kept here too.
"""

from collections.abc import Mapping

import msgspec

from models.gaps import GAPS_KEPT, Gap
from streams.state.connection import RedisConnection

Progress = Mapping[tuple[str, int], int]  # Topic id and partition, to an offset.


class GapStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._offsets, self._gaps = connection.key("read-offsets"), connection.key("gaps")

    async def progress(self) -> Progress:
        """Every record before such an offset has been handled, or reported as a gap."""
        stored = await self._connection.redis.hgetall(self._offsets)
        return {
            msgspec.json.decode(field, type=tuple[str, int]): int(offset) for field, offset in stored.items()
        }

    async def save_progress(self, progress: Progress) -> None:
        if progress:
            fields = {msgspec.json.encode(place): offset for place, offset in progress.items()}
            await self._connection.redis.hset(self._offsets, mapping=fields)

    async def topic_id(self, role: str) -> str | None:
        known = await self._connection.redis.get(self._connection.key("topic-id", role))
        return None if known is None else str(known, "ascii")

    async def save_topic_id(self, role: str, topic_id: str) -> str | None:
        """Returns the id that it replaces, so only one worker learns of each change."""
        known = await self._connection.redis.getset(self._connection.key("topic-id", role), topic_id)
        return None if known is None else str(known, "ascii")

    async def gaps(self) -> list[Gap]:
        """Oldest first."""
        stored = await self._connection.redis.lrange(self._gaps, 0, -1)
        return [msgspec.json.decode(gap, type=Gap) for gap in stored]

    async def add(self, gap: Gap) -> None:
        await self._connection.redis.rpush(self._gaps, msgspec.json.encode(gap))
        await self._connection.redis.ltrim(self._gaps, -GAPS_KEPT, -1)
