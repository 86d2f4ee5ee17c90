"""From stored profiles to ones that the engine may read: erasures applied, and read articles joined."""

from collections.abc import Sequence
from functools import partial

from models.users.profile import FACT_SIZE, needs_history
from streams.clients import Clients
from streams.serving.state import ServingState
from streams.state.compaction import due_rewrite

MERGED_BYTES = 1000 * FACT_SIZE  # No trades are merged in a profile this short.


class ProfileLoader:
    def __init__(self, clients: Clients, serving: ServingState) -> None:
        self._clients, self._serving = clients, serving

    async def load(self, user_ids: Sequence[str]) -> list[bytes]:
        return await self._ready(user_ids, await self.stored(user_ids))

    async def stored(self, user_ids: Sequence[str]) -> list[bytes]:
        return await self._clients.redis.retry(partial(self._clients.profiles.read, user_ids))

    async def personal(self, user_ids: Sequence[str], stored: Sequence[bytes]) -> dict[str, bytes]:
        """The profiles of those who have one and have not opted out."""
        profiles, controls = await self._ready(user_ids, stored), self._serving.controls
        return {
            user_id: profile
            for user_id, profile in zip(user_ids, profiles, strict=True)
            if profile and not controls.opted_out(user_id)
        }

    async def compacted(
        self, user_ids: Sequence[str], stored: Sequence[bytes], added: Sequence[int]
    ) -> list[bytes]:
        """Applies the erasures and compaction that are due, in Redis too. `added` counts new facts."""
        profiles, controls = list(stored), self._serving.controls
        rewrites, estimated = [], []
        for row, (user_id, count) in enumerate(zip(user_ids, added, strict=True)):
            if rewrite := due_rewrite(user_id, stored[row], count, controls):
                profiles[row] = rewrite.new
                rewrites.append(rewrite)
            if (rewrite or len(stored[row]) > MERGED_BYTES) and needs_history(
                stored[row], controls.corporate_actions, controls.erased_at(user_id)
            ):
                estimated.append(user_id)
        if estimated:
            await self._clients.redis.retry(partial(self._clients.estimates.add, estimated))
        if rewrites:
            await self._clients.redis.retry(partial(self._clients.profiles.rewrite, rewrites))
        return profiles

    async def joined(self, profiles: list[bytes]) -> list[bytes]:
        """The same profiles, once the engine that is live on their return has the articles read."""
        clients, serving, engine = self._clients, self._serving, None
        while engine is not serving.engine:
            engine = serving.engine
            await engine.prefetch(
                profiles, lambda keys: clients.redis.retry(partial(clients.stories.read, keys))
            )
        return profiles

    async def _ready(self, user_ids: Sequence[str], stored: Sequence[bytes]) -> list[bytes]:
        return await self.joined(await self.compacted(user_ids, stored, [0] * len(stored)))
