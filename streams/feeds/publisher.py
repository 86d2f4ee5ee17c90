"""The one path by which feeds are published: count in Redis, rank, send, and record what was sent."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from models.arrays import Keys
from models.events import wire
from models.events.types import Activity
from models.ranking.feeds import Feeds
from models.ranking.request import Request
from streams.clients import Clients
from streams.feeds.assignment import Assignment
from streams.feeds.counting import ActivityCounter, TopicSlice
from streams.feeds.encoding import FeedEncoder
from streams.kafka.faust_app import Batch
from streams.runtime import metrics
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState
from streams.settings import WorkerSettings

ANY_STORY = np.zeros(0, np.int64)
Outgoing = tuple[bytes, bytes | None, bytes]  # A key, its feed or a tombstone, and the record for Redis.


class FeedPublisher:
    def __init__(
        self, clients: Clients, serving: ServingState, counter: ActivityCounter, settings: WorkerSettings
    ) -> None:
        # Held from reading a profile until its feed is recorded, so a user's feeds leave in `seq` order.
        self.lock = asyncio.Lock()
        self._clients, self._serving, self._counter, self._settings = clients, serving, counter, settings
        self._profiles, self._producer = ProfileLoader(clients, serving), clients.producer()
        self._encoder = FeedEncoder()
        self._rerank_seconds = 0.0  # What one user took lately.

    async def on_activity(self, assignment: Assignment, batch: Batch) -> dict[str, bytes]:
        """Returns the batch's profiles, once Redis and the brokers have everything that follows from it."""
        read = self._counter.decode("activity", batch.topic_id, batch.records)
        if count := sum(map(len, read.events.values())):
            self._clients.throttle.busy(behind=max(count, len(batch.records)) >= self._settings.batch_size)
        profiles = await self._publish(assignment, read)
        stamps = np.array([record.timestamp for record in batch.records])
        metrics.EVENT_TO_FEED.observe(np.maximum(time.time() - stamps / 1000, 0))
        metrics.BATCH_EVENTS.observe(count)
        return profiles

    async def resend(
        self, assignment: Assignment, user_ids: Sequence[str], *, if_new: Keys | None = None
    ) -> None:
        """With `if_new`, only the feeds that have gained one of those stories. ANY_STORY stands for all."""
        if user_ids:
            read = TopicSlice("activity", "", (), dict.fromkeys(user_ids, ()))
            await self._publish(assignment, read, if_new=if_new)

    async def _publish(
        self, assignment: Assignment, read: TopicSlice, *, if_new: Keys | None = None
    ) -> dict[str, bytes]:
        redis, store, user_ids = self._clients.redis, self._clients.profiles, list(read.events)
        async with self.lock:
            update = await self._counter.count(read)
            profiles = dict(zip(user_ids, update.profiles, strict=True))
            for user_id in read.impressions_only:
                if profiles[user_id]:
                    del profiles[user_id]
            await self._profiles.joined(list(profiles.values()))

            # No await from here until the feeds are noted: one model makes them, and no withdrawal slips by.
            known = {one: profile for one, profile in profiles.items() if profile}
            sending: list[Outgoing] = []
            for variant, own in self._serving.experiments.split(known).items():
                request = Request(own, variant=variant)
                sending += self._feeds(assignment, request, read.events, update.seq, if_new)
            if if_new is None and len(known) < len(profiles):
                sending += self._tombstones(assignment, [one for one in profiles if one not in known])
            if not sending:
                return profiles

            names, feeds, records = zip(*sending, strict=True)
            await self._producer.send("recommendations", names, feeds)
            recorded = not update.contested and await redis.retry(
                partial(store.record_published, names, records)
            )
            if not recorded:
                # This worker may have lost the partition, so ask its owner to publish these feeds again.
                refreshes = [[wire.Refresh(name.decode())] for name in names]
                await self._producer.send("activity", *wire.keyed(refreshes))
        return profiles

    def _feeds(
        self,
        assignment: Assignment,
        request: Request,
        events: Mapping[str, Sequence[Activity]],
        seq: int,
        if_new: Keys | None,
    ) -> list[Outgoing]:
        user_ids, feeds = list(request.users), self._recommend(request)
        keys, rows = feeds.keys, None
        if if_new is not None:
            held = (keys[:, :, None] == assignment.published.keys(user_ids)[:, None, :]).any(axis=2)
            wanted = keys >= 0 if if_new is ANY_STORY else np.isin(keys, if_new)
            rows = np.flatnonzero((~held & wanted).any(axis=1)).tolist()
            user_ids, keys = [user_ids[row] for row in rows], keys[rows]
        active = np.array([bool(events[user_id]) for user_id in user_ids], bool)
        records = assignment.published.record(user_ids, keys, active, time.time())
        metrics.FEEDS.labels("activity").inc(int(active.sum()))
        metrics.FEEDS.labels("refresh").inc(int((~active).sum()))
        return list(
            zip(map(str.encode, user_ids), self._encoder.encode(feeds, seq, rows), records, strict=True)
        )

    def _tombstones(self, assignment: Assignment, user_ids: list[str]) -> list[Outgoing]:
        """For those among users without a profile who were erased, or whose profile has expired."""
        controls = self._serving.controls
        gone = [one for one in user_ids if one in assignment.published or controls.erased_at(one) is not None]
        for user_id in gone:
            assignment.published.remove(user_id)
        return [(user_id.encode(), None, b"") for user_id in gone]

    def _recommend(self, request: Request) -> Feeds:
        engine, count = self._serving.engine, len(request.users)
        if not engine.variants[request.variant].reranks:
            return engine.recommend(request)
        if self._clients.throttle.behind or count * self._rerank_seconds > self._settings.rerank_seconds:
            self._rerank_seconds *= 0.9  # So that one slow call does not switch it off for good.
            metrics.RERANK_SKIPS.inc(count)
            return engine.recommend(replace(request, rerank=False))
        began = time.monotonic()
        feeds = engine.recommend(request)
        self._rerank_seconds = (time.monotonic() - began) / count
        return feeds
