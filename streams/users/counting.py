"""Counting trades and clicks: each once, in its user's profile and in its article's heat."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain

from aiokafka import ConsumerRecord

from models.events import wire
from models.events.types import Activity, Trade
from streams import metrics
from streams.serving.broadcast import decoded
from streams.serving.heat import Heat
from streams.serving.live import Live
from streams.setup import Servers
from streams.state.profiles import Update
from streams.users.loading import Users


class Tally:
    def __init__(self, servers: Servers, live: Live, heat: Heat) -> None:
        self._servers, self._live, self._heat = servers, live, heat
        self._users = Users(servers, live)

    def by_user(self, records: Sequence[ConsumerRecord]) -> dict[str, list[Activity]]:
        """The events that count. A user for whom only a feed is asked has none."""
        controls, stocks = self._live.controls, self._live.engine.model.graph.index
        events: dict[str, list[Activity]] = defaultdict(list)
        unknown = 0
        for event in chain.from_iterable(decoded(wire.decode_activity, records)):
            if isinstance(event, wire.Refresh):
                self._live.add_rules([event.rule] if event.rule else [])
                events.setdefault(event.user_id, [])
            elif controls.suppresses(event):
                # A worker that had not heard of the erasure may have counted it, so the profile is looked at.
                events.setdefault(event.user_id, [])
            else:
                events[event.user_id].append(event)
                unknown += type(event) is Trade and f"stock:{event.symbol}" not in stocks
        metrics.UNKNOWN_SYMBOLS.inc(unknown)
        return events

    async def count(self, events: Mapping[str, Sequence[Activity]], partitions: Iterable[int] = ()) -> Update:
        """The profiles that it returns are tidy."""
        servers, user_ids = self._servers, list(events)
        update = await servers.redis.insist(partial(servers.profiles.update, events, partitions))
        self._heat.note(user_ids, update.profiles, update.added)
        metrics.DUPLICATES.inc(sum(map(len, events.values())) - sum(update.added))
        return update._replace(profiles=await self._users.tidied(user_ids, update.profiles, update.added))
