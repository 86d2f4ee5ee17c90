"""From stored profiles to ones that the engine may read: erasures applied, and read articles joined."""

from collections.abc import Sequence
from functools import partial

from streams.serving.live import Live
from streams.setup import Servers
from streams.state.profiles import tidy


class Users:
    """What these return is ready for the engine that is live on their return."""

    def __init__(self, servers: Servers, live: Live) -> None:
        self._servers, self._live = servers, live

    async def load(self, user_ids: Sequence[str]) -> list[bytes]:
        stored = await self._servers.redis.insist(partial(self._servers.profiles.read, user_ids))
        return await self.prepare(user_ids, stored, [0] * len(stored))

    async def prepare(
        self, user_ids: Sequence[str], stored: Sequence[bytes], added: Sequence[int]
    ) -> list[bytes]:
        servers, live = self._servers, self._live
        profiles, rewrites = tidy(user_ids, stored, added, live.controls)
        if rewrites:
            await servers.redis.insist(partial(servers.profiles.rewrite, rewrites))
        engine = None
        while engine is not live.engine:
            engine = live.engine
            if keys := engine.missing(profiles):
                engine.remember(keys, await servers.redis.insist(partial(servers.stories.traces, keys)))
        return profiles
