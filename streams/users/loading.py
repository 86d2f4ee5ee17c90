"""From stored profiles to ones that the engine may read: erasures applied, and read articles joined."""

from collections.abc import Sequence
from functools import partial

from streams.serving.live import Live
from streams.setup import Servers
from streams.state.profiles import tidy


class Users:
    """Profiles are made ready for the engine that is live when they are returned."""

    def __init__(self, servers: Servers, live: Live) -> None:
        self._servers, self._live = servers, live

    async def load(self, user_ids: Sequence[str]) -> list[bytes]:
        return await self.prepare(user_ids, await self.stored(user_ids), [0] * len(user_ids))

    async def stored(self, user_ids: Sequence[str]) -> list[bytes]:
        """Not yet ready."""
        return await self._servers.redis.insist(partial(self._servers.profiles.read, user_ids))

    async def personal(self, user_ids: Sequence[str], stored: Sequence[bytes]) -> dict[str, bytes]:
        """The profiles of those who have one and have not opted out."""
        profiles, controls = await self.prepare(user_ids, stored, [0] * len(stored)), self._live.controls
        return {
            user_id: profile
            for user_id, profile in zip(user_ids, profiles, strict=True)
            if profile and not controls.opted_out(user_id)
        }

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
