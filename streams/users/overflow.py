"""Counting a flood of one user's events on the side, where nobody else's feed waits for it."""

from models.events import wire
from streams.setup import Servers
from streams.transport.batching import Batch
from streams.users.counting import Tally

TURN = 5  # Records. Redis does nothing else while it counts them.
SHARE = 0.15


class Overflow:
    """Any worker may do it, as counting is atomic and its order makes no difference."""

    def __init__(self, servers: Servers, tally: Tally) -> None:
        self._pace, self._tally, self._outbox = servers.pace, tally, servers.outbox()

    async def count(self, batch: Batch) -> None:
        """Returns once Redis has the events, and the users' owners have been asked for new feeds."""
        user_ids: set[str] = set()
        async for turn in self._pace.turns(batch.records, TURN, SHARE):
            events = self._tally.by_user(turn)
            await self._tally.count(events)
            user_ids.update(events)
        await self._outbox.send("activity", *wire.keyed([[wire.Refresh(user_id)] for user_id in user_ids]))
