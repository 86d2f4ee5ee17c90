"""Deleting the profiles of users who have long been quiet and hold nothing, and identities past their use."""

import asyncio
import time
from functools import partial
from itertools import compress

from models.users.history import open_positions
from streams.clients import Clients
from streams.feeds.assignment import Assignment
from streams.feeds.publisher import FeedPublisher
from streams.serving.state import ServingState
from streams.state.layout import IDENTITIES, OLD_IDENTITIES, last_arrival, recent_identities
from streams.state.profiles import Rewrite

FIRST_SWEEP_SECONDS, SWEEP_SECONDS = 600.0, 6 * 3600.0
SHARE = 0.02  # Of the worker's time, while events are arriving.


class ProfileExpiry:
    """Redis's own expiry would not do: it knows nothing of positions, and sends no tombstone."""

    def __init__(self, clients: Clients, serving: ServingState, publisher: FeedPublisher) -> None:
        self._clients, self._serving, self._publisher = clients, serving, publisher

    async def run(self, assignment: Assignment) -> None:
        pause = FIRST_SWEEP_SECONDS
        while True:
            await asyncio.sleep(min(pause, self._clients.connection.profile_seconds / 4))
            async for (shard,) in self._clients.throttle.slices(assignment.shards, 1, SHARE):
                await self._sweep(assignment, shard)
            pause = SWEEP_SECONDS

    async def _sweep(self, assignment: Assignment, shard: int) -> None:
        retry, store, connection = self._clients.redis.retry, self._clients.profiles, self._clients.connection
        seen_since, active_since = (
            time.time() - connection.dedupe_seconds,
            time.time() - connection.profile_seconds,
        )
        if self._clients.checkpoints.state.migrated_at:
            old = await retry(partial(store.scan, [shard], OLD_IDENTITIES))
            spent = [
                Rewrite(name.decode(), one, b"")
                for name, one in old.items()
                if last_arrival(one) < seen_since
            ]
            await retry(partial(store.rewrite, spent, OLD_IDENTITIES))

        stored = await retry(partial(store.scan, [shard], IDENTITIES))
        quiet = {name.decode(): one for name, one in stored.items() if last_arrival(one) < seen_since}
        trimmed = [
            Rewrite(user_id, one, recent_identities(one, seen_since, 1)) for user_id, one in quiet.items()
        ]
        await retry(partial(store.rewrite, [one for one in trimmed if one.new != one.old], IDENTITIES))

        if user_ids := [user_id for user_id, one in quiet.items() if last_arrival(one) < active_since]:
            profiles = await retry(partial(store.read, user_ids))
            latest = await retry(partial(store.read, user_ids, IDENTITIES))  # Some may just have come back.
            closed = ~open_positions(profiles, self._serving.controls.corporate_actions)
            expired = [
                Rewrite(user_id, profile, b"")
                for user_id, profile, one in compress(zip(user_ids, profiles, latest, strict=True), closed)
                if last_arrival(one) < active_since
            ]
            await retry(partial(store.rewrite, expired))
            await self._publisher.resend(assignment, [one.user_id for one in expired])
