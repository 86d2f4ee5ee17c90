"""Bringing every shard up to the ends of the topics, and rebuilding from history those that need it.

A shard is paused before it is read, and the topics are read to their ends after that. So whatever a worker
wrote to it is in what replaces it, and workers may be running. A repair that dies leaves shards paused, and
the next one takes them over.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

import numpy as np

from models.arrays import Flags
from models.errors import InputError
from models.events import wire
from models.events.keys import key_of
from models.events.types import Activity
from models.users.controls import Controls
from streams.kafka.cluster import Cluster
from streams.kafka.consumer import decoded, reader
from streams.repair.diagnosis import Diagnosis, per_shard
from streams.repair.history import History
from streams.repair.shard_repair import Arrival, ShardRepair
from streams.repair.spool import ShardSpool
from streams.repair.topics import Partition, TopicTail, checkpoint_fields
from streams.runtime.outages import Dependency
from streams.runtime.shards import SHARDS, shard_of
from streams.state.articles import ArticleStore
from streams.state.connection import RedisConnection
from streams.state.layout import CHECKPOINT, HEADER, HEADER_FIELD, OFFSET, checkpoint_field
from streams.state.shards import Fields, RepairInterrupted, ShardStore

log = logging.getLogger(__name__)

Item = TypeVar("Item")

GROUP_BYTES = 1 << 20  # Of events, for the shards that are paused and written together.


class Restored(NamedTuple):
    articles: int = 0
    events: int = 0
    duplicates: int = 0  # Events that Redis had counted already.


class Repair:
    """One attempt."""

    def __init__(
        self, connection: RedisConnection, history: History, found: Diagnosis, epoch: float, rebuild: Flags
    ) -> None:
        """`rebuild` has shape (SHARDS,): the shards to make afresh even if they look sound."""
        self._connection, self._history, self._found, self._epoch = connection, history, found, epoch
        self._shards, self._spool, self._controls = ShardStore(connection), ShardSpool(Arrival), Controls()
        self._partitions = {one.address: one for theirs in found.partitions.values() for one in theirs}
        self._archived = {checkpoint_field(*place): offset for place, offset in history.offsets.items()}
        self._rebuild = rebuild | found.missing | found.adrift | _out_of_reach(found)
        self._holes = [
            one for one in self._partitions.values() if self._archived.get(one.field, 0) < one.start
        ]

    def require_whole_history(self) -> None:
        """Raises InputError rather than serve users without holdings that another archive may have."""
        if self._holes and self._found.missing.any():
            raise InputError(
                f"the archive does not reach the start of {self._holes[0].topic}, so some events are in "
                "neither: mount or restore `archive/`, or run `tickerfeed rebuild` to go on without them"
            )

    async def run(self, cluster: Cluster, kafka: Dependency) -> Restored:
        found = self._found
        if not found.is_sound:
            await self._shards.pause(range(SHARDS))  # At once, for workers that have not noticed.
        if self._rebuild.any() and (self._holes or self._history.has_gaps):
            log.warning("the archive and the topics lack some events, so profiles may lack them too")
        for rule in await asyncio.to_thread(self._history.rules):
            self._controls.add(rule)
        only_some = found.is_sound and not self._rebuild.all()  # Then the rest of Redis is left alone.
        articles = 0 if only_some else await self._restore_articles()
        added = offered = 0
        with closing(self._spool):
            if self._rebuild.any():
                await asyncio.to_thread(self._spool_archive)
            async with reader(cluster, kafka, fetch_max_wait_ms=20) as consumer:
                tail = TopicTail(
                    consumer, {place: self._first_needed(one) for place, one in self._partitions.items()}
                )
                await self._spool_topics(tail)
                for group in self._spool.groups(GROUP_BYTES):
                    shards = [shard for shard in group if self._rebuild[shard] or not only_some]
                    repairs = await self._repair_group(shards, tail) if shards else []
                    added += sum(one.added for one in repairs)
                    offered += sum(one.offered for one in repairs)
        return Restored(articles, added, max(offered - added, 0))

    async def _repair_group(self, group: list[int], tail: TopicTail) -> Sequence[ShardRepair]:
        connection, found = self._connection, self._found
        repairs = {
            shard: ShardRepair(connection, self._controls, rebuild=bool(self._rebuild[shard]))
            for shard in group
        }

        def add_spooled() -> None:
            for shard, repair in repairs.items():
                repair.add(self._spool.take(shard))

        await asyncio.to_thread(add_spooled)  # Most of the work, while workers may still use the shards.
        await self._shards.pause(group)
        before, now = (
            found.headers[group],
            (await self._shards.headers(checkpoint_fields(found.partitions)))[group],
        )
        if any((now[column] < before[column]).any() for column in ("epoch", *found.partitions)):
            raise RepairInterrupted
        await self._spool_topics(tail)
        await asyncio.to_thread(add_spooled)
        checkpoints = {shard: self._checkpoints(shard, tail) for shard in group}
        stored = await self._shards.read(
            {shard: one.fields_needed(checkpoints[shard]) for shard, one in repairs.items()}
        )

        def changes() -> dict[int, Fields]:
            return {
                shard: repair.changes(stored[shard], history_is_whole=self._is_whole(stored[shard]))
                | checkpoints[shard]
                | {HEADER_FIELD: HEADER.pack(self._epoch, seq, bytes(8))}
                for (shard, repair), seq in zip(repairs.items(), now["seq"].tolist(), strict=True)
            }

        writes = await asyncio.to_thread(changes)
        erased = [user_id for repair in repairs.values() for user_id in repair.erased]
        await connection.execute([("UNLINK", connection.user_key("alerts", user_id)) for user_id in erased])
        await self._shards.resume(writes)
        return list(repairs.values())

    def _checkpoints(self, shard: int, tail: TopicTail) -> Fields:
        own = [theirs[shard % len(theirs)] for theirs in self._found.partitions.values()]
        return {one.field: OFFSET.pack(tail.offsets[one.address]) for one in own}

    def _is_whole(self, stored: Fields) -> bool:
        """Whether the history has every event that a shard has, even from a topic that is gone."""
        present = {one.field for one in self._partitions.values()}
        unarchived = any(
            OFFSET.unpack(value)[0] > self._archived.get(field, 0)
            for field, value in stored.items()
            if field[:1] == CHECKPOINT and field not in present
        )
        return not (self._holes or self._history.has_gaps or unarchived)

    def _first_needed(self, partition: Partition) -> int:
        role, theirs = next(item for item in self._found.partitions.items() if partition in item[1])
        checkpoints = self._found.headers[role][partition.number :: len(theirs)]
        needed = [int(offset) for offset in checkpoints if offset >= 0]
        if self._rebuild.any() or not needed:
            needed.append(self._archived.get(partition.field, 0) if self._rebuild.any() else 0)
        return min(max(min(needed), partition.start), partition.end)

    def _spool_archive(self) -> None:
        for arrived, events in self._history.activity():
            by_shard: dict[int, list[Activity | wire.Refresh]] = defaultdict(list)
            for event in events:
                by_shard[shard_of(event.user_id.encode())].append(event)
            for shard, theirs in by_shard.items():
                if self._rebuild[shard]:
                    self._spool.add(shard, Arrival(int(min(arrived, time.time())), theirs))

    async def _spool_topics(self, tail: TopicTail) -> None:
        counted = {
            one.address: (one.field, self._found.headers[role].tolist(), len(theirs))
            for role, theirs in self._found.partitions.items()
            for one in theirs
        }
        async for records in tail.read():
            for record in records:
                field, checkpoints, count = counted[record.topic, record.partition]
                for events in filter(None, decoded(wire.decode_activity, [record])):
                    for event in events:
                        if isinstance(event, wire.Refresh) and event.rule:
                            self._controls.add(event.rule)
                    shard = shard_of(events[0].user_id.encode())
                    is_counted = shard % count == record.partition and record.offset < checkpoints[shard]
                    if self._rebuild[shard] or not is_counted:
                        self._spool.add(
                            shard, Arrival(record.timestamp // 1000, list(events), field, record.offset)
                        )

    async def _restore_articles(self) -> int:
        """Returns how many versions of stories were read. Archived text is linked only if Redis lacks it."""
        stories, count = ArticleStore(self._connection), 0
        articles = self._history.articles()
        while lot := await _next(articles):
            await stories.keep(lot)
            count += len(lot)
        archived = self._history.news()
        while self._rebuild.any() and (news := await _next(archived)):
            stored = await stories.read([key_of(story.id) for story in news])
            lost = [
                one
                for one, kept in zip(news, stored, strict=True)
                if not kept or kept.updated_at < one.updated_at
            ]
            await stories.keep(await asyncio.to_thread(self._history.link, lost))
            count += len(lost)
        return count


def _out_of_reach(found: Diagnosis) -> Flags:
    """The shards that lack records which the topics no longer have."""
    beyond = np.zeros(SHARDS, bool)
    for role, theirs in found.partitions.items():
        stored, starts = found.headers[role], per_shard([one.start for one in theirs])
        beyond |= (stored >= 0) & (stored < starts)
        for one in theirs:
            if one.start and (stored[one.number :: len(theirs)] < 0).all():
                beyond[:] = True
    return beyond


async def _next(lots: Iterator[Item]) -> Item | None:
    return await asyncio.to_thread(next, lots, None)
