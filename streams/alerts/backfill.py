"""Reading every user's profile into the audience for alerts: on taking over, and after each swap."""

import logging
import time

from streams.feeds.assignment import Assignment
from streams.runtime.throttle import BackgroundThrottle
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState

log = logging.getLogger(__name__)

TURN = 512  # Users, between two batches.


class AudienceBackfill:
    def __init__(
        self,
        serving: ServingState,
        users: ProfileLoader,
        throttle: BackgroundThrottle,
        assignment: Assignment,
    ) -> None:
        self._serving, self._profiles, self._throttle, self._assignment = serving, users, throttle, assignment
        self._counted: str | None = None

    @property
    def complete(self) -> bool:
        return self._counted == self._serving.engine.model.version

    async def follow_models(self) -> None:
        serving = self._serving
        while True:
            serving.backfill_due.clear()
            await self._count()
            await serving.backfill_due.wait()

    async def _count(self) -> None:
        """Gives up if a swap cuts in."""
        self._counted, engine = None, self._serving.engine
        published, began = self._assignment.published, time.monotonic()
        for start in reversed(range(0, len(published.rows), TURN)):
            # Fetched outside the turn, or the wait for Redis would count as work.
            read_at, user_ids = time.time(), published.user_ids[start : start + TURN].tolist()
            stored = await self._profiles.stored(user_ids)
            async with self._throttle.low_priority():
                profiles = await self._profiles.personal(user_ids, stored)
                if engine is not self._serving.engine:
                    return
                self._enrol(profiles, read_at)
        self._counted = engine.model.version
        self._serving.alerts_due.set()
        log.info("reading %d profiles for alerts took %.1f s", len(published.rows), time.monotonic() - began)

    def _enrol(self, profiles: dict[str, bytes], read_at: float) -> None:
        """Whoever has had a feed since `read_at` is in the audience as they are now, or was erased."""
        engine = self._serving.engine
        if user_ids := self._assignment.published.unchanged_since(read_at, list(profiles)):
            users = engine.users({user_id: profiles[user_id] for user_id in user_ids})
            self._assignment.audience(engine).update(user_ids, users.vectors, users)
