"""Counting trades and clicks: each once, in its user's profile and in its article's heat."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain

from aiokafka import ConsumerRecord

from models.events import wire
from models.events.types import Activity
from streams.clients import Clients
from streams.kafka.consumer import decoded
from streams.runtime import metrics
from streams.serving.popularity import PopularitySync
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState
from streams.state.profiles import Update


class ActivityCounter:
    def __init__(self, clients: Clients, serving: ServingState, popularity: PopularitySync) -> None:
        self._clients, self._serving, self._popularity = clients, serving, popularity
        self._profiles = ProfileLoader(clients, serving)

    def by_user(self, records: Sequence[ConsumerRecord]) -> dict[str, list[Activity]]:
        """The events that count. A user for whom only a feed is asked has none."""
        controls, stocks = self._serving.controls, self._serving.engine.model.graph.index
        events: dict[str, list[Activity]] = defaultdict(list)
        unknown = 0
        for event in chain.from_iterable(decoded(wire.decode_activity, records)):
            if isinstance(event, wire.Refresh):
                self._serving.add_rules([event.rule] if event.rule else [])
                events.setdefault(event.user_id, [])
            elif controls.suppresses(event):
                # A worker that had not heard of the erasure may have counted it, so the profile is looked at.
                events.setdefault(event.user_id, [])
            else:
                events[event.user_id].append(event)
                for symbol in event.symbols:
                    unknown += f"stock:{symbol}" not in stocks
        metrics.UNKNOWN_SYMBOLS.inc(unknown)
        return events

    async def count(self, events: Mapping[str, Sequence[Activity]], partitions: Iterable[int] = ()) -> Update:
        """The profiles that it returns are tidy."""
        clients, user_ids = self._clients, list(events)
        update = await clients.redis.retry(partial(clients.profiles.update, events, partitions))
        self._popularity.note(user_ids, update.profiles, update.added)
        metrics.DUPLICATES.inc(max(sum(map(len, events.values())) - sum(update.added), 0))
        return update._replace(profiles=await self._profiles.tidied(user_ids, update.profiles, update.added))
