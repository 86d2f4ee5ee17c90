"""A copy of the `rules` topic, from which a starting worker refills that topic if it was lost."""

from collections.abc import Iterable

from models.events import wire
from models.events.types import Rule
from streams.state.connection import RedisConnection

PAGE = 5000


class RuleStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._rules, self._topic = connection.key("rules"), connection.key("rules-topic")

    async def read(self) -> set[Rule]:
        values = self._connection.redis.sscan_iter(self._rules, count=PAGE)
        return {wire.decode_rule(value) async for value in values}

    async def add(self, rules: Iterable[Rule]) -> None:
        values = list(map(wire.encode, rules))
        for start in range(0, len(values), PAGE):
            await self._connection.redis.sadd(self._rules, *values[start : start + PAGE])

    async def count(self) -> int:
        return int(await self._connection.redis.scard(self._rules))

    async def topic_id(self) -> str | None:
        """Of the last topic that was known to hold every rule. None if there is no copy."""
        known = await self._connection.redis.get(self._topic)
        return None if known is None else str(known, "ascii")

    async def save_topic_id(self, topic_id: str) -> None:
        await self._connection.redis.set(self._topic, topic_id)
