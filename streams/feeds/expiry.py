"""Deleting the profiles of users who have long been quiet and hold nothing, and identities past their use."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from models.users.history import open_positions
from models.users.preferences import only_preferences
from streams.clients import Clients
from streams.feeds.assignment import Assignment
from streams.feeds.publisher import FeedPublisher
from streams.serving.state import ServingState
from streams.state.layout import FEED, IDENTITIES, OLD_IDENTITIES, last_arrival, recent_identities
from streams.state.profiles import Rewrite
from streams.state.shards import Fields

FIRST_SWEEP_SECONDS, SWEEP_SECONDS = 600.0, 6 * 3600.0
SHARE = 0.02  # Of the worker's time, while events are arriving.


class ProfileExpiry:
    """Redis's own expiry would not do: it knows nothing of positions, and sends no tombstone.

    Mutes and preferences stay, since nobody would think to send them again.
    """

    def __init__(self, clients: Clients, serving: ServingState, publisher: FeedPublisher) -> None:
        self._clients, self._serving, self._publisher = clients, serving, publisher

    async def run(self, assignment: Assignment) -> None:
        retry, store, pause = self._clients.redis.retry, self._clients.profiles, FIRST_SWEEP_SECONDS
        while True:
            await asyncio.sleep(min(pause, self._clients.connection.profile_seconds / 4))
            async for shards in self._clients.throttle.slices(assignment.shards, 1, SHARE):
                # Read first, so that a user who is new meanwhile is not taken for one without a profile.
                with_feeds = await retry(partial(store.scan, shards, FEED))
                identities = await retry(partial(store.scan, shards, IDENTITIES))
                await self._trim_identities(shards, identities)
                gone = [name.decode() for name in with_feeds.keys() - identities.keys()]
                gone += await self._delete_expired(identities)
                await self._publisher.resend(assignment, gone)  # As tombstones.
            pause = SWEEP_SECONDS

    async def _trim_identities(self, shards: Sequence[int], identities: Fields) -> None:
        """An active user's are trimmed as they are written."""
        retry, store = self._clients.redis.retry, self._clients.profiles
        since = time.time() - self._clients.connection.dedupe_seconds
        trimmed = [
            Rewrite(user_id, one, recent_identities(one, since, 1))
            for user_id, one in _quiet(identities, since)
        ]
        await retry(partial(store.rewrite, [one for one in trimmed if one.new != one.old], IDENTITIES))
        if self._clients.checkpoints.state.migrated_at:
            old = await retry(partial(store.scan, shards, OLD_IDENTITIES))
            spent = [Rewrite(user_id, one, b"") for user_id, one in _quiet(old, since)]
            await retry(partial(store.rewrite, spent, OLD_IDENTITIES))

    async def _delete_expired(self, identities: Fields) -> list[str]:
        retry, store = self._clients.redis.retry, self._clients.profiles
        since = time.time() - self._clients.connection.profile_seconds
        if not (user_ids := [user_id for user_id, _ in _quiet(identities, since)]):
            return []
        profiles = await retry(partial(store.read, user_ids))
        latest = await retry(partial(store.read, user_ids, IDENTITIES))  # Some may just have come back.
        is_open = open_positions(profiles, self._serving.controls.corporate_actions)
        expired = [
            Rewrite(user_id, profiles[row], only_preferences(profiles[row]))
            for row, user_id in enumerate(user_ids)
            if not is_open[row] and last_arrival(latest[row]) < since
        ]
        expired = [one for one in expired if one.new != one.old or not one.old]
        await retry(partial(store.rewrite, expired))
        return [one.user_id for one in expired]


def _quiet(identities: Fields, since: float) -> list[tuple[str, bytes]]:
    """The users who have had no event since then, with their identities."""
    return [(name.decode(), one) for name, one in identities.items() if last_arrival(one) < since]
