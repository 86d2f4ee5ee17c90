"""Each user's recent alerts in Redis. What they mean is the business of `models.alerts`."""

from collections.abc import Mapping, Sequence
from hashlib import sha1

from models.alerts.history import HISTORY_SECONDS
from streams.state.connection import RedisConnection
from streams.state.layout import PROFILE, sized


class AlertStore:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection

    async def read(self, user_ids: Sequence[str]) -> dict[str, bytes]:
        """b"" for a user who has had none."""
        stored = await self._connection.run_per_user("get", ["alerts"], user_ids)
        return dict(zip(user_ids, stored, strict=True))

    async def replace(self, old: Mapping[str, bytes], new: Mapping[str, bytes]) -> list[str]:
        """Writes the `new` histories of users whose stored one is still `old`, and returns those users."""
        changes = [
            sha1(old[user_id]).hexdigest().encode() + sized(PROFILE + user_id.encode()) + sized(history)
            for user_id, history in new.items()
        ]
        replaced = await self._connection.run_per_user(
            "replace_alerts", ["alerts", "profile"], list(new), [HISTORY_SECONDS], changes
        )
        return [user_id for user_id, done in zip(new, replaced, strict=True) if done]
