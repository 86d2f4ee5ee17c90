"""Keeps the alert audience in step with the profiles of this worker's users."""

from collections.abc import Mapping, Sequence

from models.alerts.dispatch import AlertDispatcher
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState

MOST_WAITING = 512  # Changed profiles are indexed in batches of this size, or when a story needs them.


class AudienceUpdater:
    def __init__(self, dispatcher: AlertDispatcher, serving: ServingState, profiles: ProfileLoader) -> None:
        self._dispatcher, self._serving, self._profiles = dispatcher, serving, profiles
        self._waiting: dict[str, bytes] = {}
        self._reading: set[str] = set()  # Being read by `backfill`, and unchanged since that began.

    def note(self, profiles: Mapping[str, bytes]) -> None:
        """These users' profiles have just changed. An empty one was erased."""
        self._waiting.update(profiles)
        if self._reading:
            self._reading -= profiles.keys()
        if len(self._waiting) >= MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._dispatcher.index(self._serving.engine, self._waiting)
            self._waiting = {}

    async def backfill(self, user_ids: Sequence[str]) -> None:
        """Reads these users' profiles from Redis, and indexes them."""
        self._reading = set(user_ids)
        profiles = zip(user_ids, await self._profiles.load(user_ids), strict=True)
        self._waiting |= {user_id: profile for user_id, profile in profiles if user_id in self._reading}
        self._reading = set()
        self.flush()
