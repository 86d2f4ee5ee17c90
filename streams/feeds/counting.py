"""Counting users' events: each once, in its user's profile and in its article's popularity."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from aiokafka import ConsumerRecord

from models.events import wire
from models.events.types import Activity, Impression
from streams.clients import Clients
from streams.kafka.consumer import decoded
from streams.repair.migration import EARLY_SECONDS, counted_in_format_1
from streams.runtime import metrics
from streams.runtime.shards import shard_of
from streams.serving.popularity import PopularitySync
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState
from streams.state.checkpoints import ShardRefused
from streams.state.layout import OLD_IDENTITIES, checkpoint_field
from streams.state.profiles import Update

UserEvents = Mapping[str, Sequence[Activity]]


class TopicSlice(NamedTuple):
    """All the records of some stretch of each of a topic's partitions, and their events."""

    role: str
    topic_id: str
    records: Sequence[ConsumerRecord]
    events: UserEvents  # A user for whom only a feed is asked has none.
    # These users get no feed: it would bring another impression, and so on.
    impressions_only: Set[str] = frozenset()


class ActivityCounter:
    def __init__(self, clients: Clients, serving: ServingState, popularity: PopularitySync) -> None:
        self._clients, self._serving, self._popularity = clients, serving, popularity
        self._profiles = ProfileLoader(clients, serving)
        self._next_offsets: dict[tuple[str, int], int] = {}  # By topic id and partition.

    def decode(self, role: str, topic_id: str, records: Sequence[ConsumerRecord]) -> TopicSlice:
        (events, asked), graph = self._by_user(records), self._serving.engine.model.graph
        symbols = [symbol for event in chain.from_iterable(events.values()) for symbol in event.symbols]
        metrics.UNKNOWN_SYMBOLS.inc(sum(not graph.lists(symbol) for symbol in symbols))
        impressions_only = {
            user_id
            for user_id, theirs in events.items()
            if theirs and type(theirs[0]) is Impression and all(type(event) is Impression for event in theirs)
        }
        return TopicSlice(role, topic_id, records, events, impressions_only - asked)

    async def count(self, read: TopicSlice) -> Update:
        """The profiles that it returns have had any erasure or compaction that was due."""
        user_ids, records = list(read.events), read.records
        starts = {record.partition: record.offset for record in reversed(records)}
        ends = {record.partition: record.offset + 1 for record in records}
        # A partition is new to this worker, or Kafka skipped records: do the shards hold all before these?
        if any(self._next_offsets.get((read.topic_id, number)) != start for number, start in starts.items()):
            self._clients.checkpoints.doubt()
        update = await self._clients.redis.retry(partial(self._update, read, starts, ends))
        self._next_offsets |= {(read.topic_id, number): end for number, end in ends.items()}
        self._popularity.note(user_ids, update.profiles, update.added)
        metrics.DUPLICATES.inc(sum(map(len, read.events.values())) - update.counted)
        return update._replace(
            profiles=await self._profiles.compacted(user_ids, update.profiles, update.added)
        )

    def _by_user(self, records: Sequence[ConsumerRecord]) -> tuple[UserEvents, set[str]]:
        """Also gives the users for whom a feed is asked."""
        controls, asked = self._serving.controls, set()
        events: dict[str, list[Activity]] = defaultdict(list)
        for event in chain.from_iterable(decoded(wire.decode_activity, records)):
            if isinstance(event, wire.Refresh):
                self._serving.add_rules([event.rule] if event.rule else [])
                asked.add(event.user_id)
                events.setdefault(event.user_id, [])
            elif controls.suppresses(event):
                # A worker that had not heard of the erasure may have counted it, so the profile is looked at.
                events.setdefault(event.user_id, [])
            else:
                events[event.user_id].append(event)
        return events, asked

    async def _update(self, read: TopicSlice, starts: Mapping[int, int], ends: Mapping[int, int]) -> Update:
        known = self._clients.checkpoints
        while True:
            await known.verified.wait()
            partitions, events = known.partitions[read.role], read.events
            # Records of a topic that has since been deleted move no checkpoint.
            present = {
                number: partitions[number]
                for number in ends
                if number < len(partitions)
                and partitions[number].field == checkpoint_field(read.topic_id, number)
            }
            if any(starts[number] < one.highest for number, one in present.items()):
                # Redelivered, or counted by a repair. A bot's may be too many for its identities to tell.
                uncounted = [
                    one
                    for one in read.records
                    if one.partition not in present
                    or one.offset >= present[one.partition].least[shard_of(one.key or b"")]
                ]
                events = {**dict.fromkeys(events, ()), **self._by_user(uncounted)[0]}
            if time.time() < known.state.migrated_at + self._clients.connection.dedupe_seconds:
                events = await self._new_since_migration(events, known.state.migrated_at)
            with suppress(ShardRefused):
                return await self._clients.profiles.update(
                    events, read.role, {one: ends[one] for one in present}
                )

    async def _new_since_migration(self, events: UserEvents, migrated_at: float) -> UserEvents:
        latest = migrated_at + EARLY_SECONDS
        user_ids = [user_id for user_id, theirs in events.items() if any(one.at <= latest for one in theirs)]
        stored = await self._clients.profiles.read(user_ids, OLD_IDENTITIES)
        return {**events} | {
            user_id: [event for event in events[user_id] if not counted_in_format_1(event, identities)]
            for user_id, identities in zip(user_ids, stored, strict=True)
        }
