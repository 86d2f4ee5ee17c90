"""Reading every user's profile into the audience for alerts: on taking over, and after each swap."""

import logging
import time

from streams.pace import Pace
from streams.serving.live import Live
from streams.users.loading import Users
from streams.users.tenure import Tenure

log = logging.getLogger(__name__)

TURN = 512  # Users, between two batches.


class Census:
    def __init__(self, live: Live, users: Users, pace: Pace, tenure: Tenure) -> None:
        self._live, self._users, self._pace, self._tenure = live, users, pace, tenure
        self._counted: str | None = None

    @property
    def complete(self) -> bool:
        return self._counted == self._live.engine.model.version

    async def follow_models(self) -> None:
        live = self._live
        while True:
            live.census_due.clear()
            await self._count()
            await live.census_due.wait()

    async def _count(self) -> None:
        """Gives up if a swap cuts in."""
        self._counted, engine = None, self._live.engine
        published, began = self._tenure.published, time.monotonic()
        for start in reversed(range(0, len(published.rows), TURN)):
            # Fetched outside the turn, or the wait for Redis would count as work.
            read_at, user_ids = time.time(), published.user_ids[start : start + TURN].tolist()
            stored = await self._users.stored(user_ids)
            async with self._pace.chore():
                profiles = await self._users.personal(user_ids, stored)
                if engine is not self._live.engine:
                    return
                self._enrol(profiles, read_at)
        self._counted = engine.model.version
        self._live.alerts_due.set()
        log.info("reading %d profiles for alerts took %.1f s", len(published.rows), time.monotonic() - began)

    def _enrol(self, profiles: dict[str, bytes], read_at: float) -> None:
        """Whoever has had a feed since `read_at` is in the audience as they are now, or was erased."""
        engine = self._live.engine
        if user_ids := self._tenure.published.unchanged_since(read_at, list(profiles)):
            readers = engine.readers(user_ids, [profiles[user_id] for user_id in user_ids])
            self._tenure.audience(engine).update(user_ids, readers.vectors, readers)
