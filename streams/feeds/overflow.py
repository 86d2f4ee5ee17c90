"""Counting a flood of one user's events on the side, where nobody else's feed waits for it."""

from models.events import wire
from streams.clients import Clients
from streams.feeds.counting import ActivityCounter
from streams.kafka.faust_app import Batch

SLICE = 5  # Records. Redis does nothing else while it counts them.
SHARE = 0.15  # Of the worker's time, while other events are arriving.


class OverflowCounter:
    """Any worker may do it, as counting is atomic and its order makes no difference."""

    def __init__(self, clients: Clients, counter: ActivityCounter) -> None:
        self._throttle, self._counter, self._producer = clients.throttle, counter, clients.producer()

    async def count(self, batch: Batch) -> None:
        """Returns once Redis has the events, and the users' owners have been asked for new feeds."""
        user_ids: set[str] = set()
        async for part in self._throttle.slices(batch.records, SLICE, SHARE):
            read = self._counter.decode("overflow", batch.topic_id, part)
            await self._counter.count(read)
            user_ids.update(read.events.keys() - read.impressions_only)
        await self._producer.send("activity", *wire.keyed([[wire.Refresh(user_id)] for user_id in user_ids]))
