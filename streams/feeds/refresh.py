"""Feeds that are sent without their user doing anything: for a withdrawn story, a new one or a pin."""

import asyncio
import time
from functools import partial

import numpy as np

from models.arrays import Keys
from models.events.keys import key_of
from streams.clients import Clients
from streams.feeds.assignment import Assignment
from streams.feeds.publisher import ANY_STORY, FeedPublisher
from streams.runtime import metrics
from streams.serving.broadcast import PROPAGATION_SECONDS
from streams.serving.state import ServingState
from streams.settings import WorkerSettings

SLICE = 128  # Users, between two batches of trades and clicks.
ADOPTED_ROWS = 500  # Records read from Redis between two batches, unless one shard has more.
CHECKED_ROWS = 16_384  # Published feeds checked between two batches.
PAUSE_SECONDS = 0.5  # Between rounds, so that a burst of news makes one.


class FeedRefresher:
    def __init__(
        self,
        clients: Clients,
        serving: ServingState,
        publisher: FeedPublisher,
        assignment: Assignment,
        settings: WorkerSettings,
    ) -> None:
        self._clients, self._serving, self._publisher, self._assignment = (
            clients,
            serving,
            publisher,
            assignment,
        )
        self._settings = settings

    async def take_over(self) -> None:
        """Stamps the shards as this worker's, and learns what has been published for their users."""
        redis, store, assignment = self._clients.redis, self._clients.profiles, self._assignment
        async with self._publisher.lock:
            await redis.retry(partial(store.take_over, assignment.shards))
        done, step = 0, 1
        while shards := assignment.shards[done : done + step]:
            async with self._publisher.lock:
                assignment.published.adopt(await redis.retry(partial(store.scan, shards)))
            done += len(shards)
            step = max(1, min(2 * step, ADOPTED_ROWS * done // (len(assignment.published.rows) + done)))
        # Feeds that followed the news may have been recorded in what Redis lost, so they are sent again.
        rows, state = assignment.published.rows, self._clients.checkpoints.state
        followed_news = rows["active"] >= state.lost_since - 60 * self._settings.active_minutes
        rows["sent"][followed_news & (rows["sent"] < state.lost_at)] = 0
        self._serving.stale_check_due.set()
        self._serving.refresh_due.set()

    async def follow_withdrawals(self) -> None:
        """Whoever has a withdrawn story gets a new feed, however long ago they were active."""
        while True:
            await self._serving.stale_check_due.wait()
            self._serving.stale_check_due.clear()
            async for part in self._clients.throttle.slices(await self._users_with_stale_feeds(), SLICE):
                await self._publisher.resend(self._assignment, part)
            await asyncio.sleep(PAUSE_SECONDS)

    async def follow_news(self) -> None:
        """Recently active users get a new feed if it has gained a story, at a bounded rate."""
        while True:
            await self._serving.refresh_due.wait()
            self._serving.refresh_due.clear()
            await self._resend_slowly(self._active_users(), ANY_STORY)
            await asyncio.sleep(PAUSE_SECONDS)

    async def follow_pins(self) -> None:
        """A feed that holds a story whose pin starts or ends is stale. Time alone ends one, so this polls."""
        serving, now = self._serving, time.time()
        for article_id, at in serving.controls.pins.changes(now):  # The last owner may not have got to these.
            serving.withdrawals.corrected([key_of(article_id)], min(at + PROPAGATION_SECONDS, now))
        serving.stale_check_due.set()
        known = self._pins()
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            if changed := known ^ (known := self._pins()):
                serving.withdrawals.corrected([key for key, _ in changed], time.time())
                serving.stale_check_due.set()

    async def spread_pins(self) -> None:
        """Whoever is due a newly pinned story gets it, however long ago they were active."""
        known: set[tuple[int, int]] = set()
        while True:
            pins = self._pins()
            new, known = np.array([key for key, _ in pins - known], np.int64), pins
            if len(new):
                published = self._assignment.published
                rows = np.flatnonzero(np.isin(published.rows["keys"], new).sum(axis=1) < len(new))
                user_ids = published.user_ids[rows[np.argsort(-published.rows["active"][rows])]]
                await self._resend_slowly(list(user_ids), new)
            await asyncio.sleep(PAUSE_SECONDS)

    def _pins(self) -> set[tuple[int, int]]:
        """The key of each pinned story, with the stock whose holders it is for."""
        engine = self._serving.engine
        return {(int(engine.index.entries[pin.row]["key"]), pin.stock) for pin in engine.pins()}

    async def _resend_slowly(self, user_ids: list[str], if_new: Keys) -> None:
        throttle, left = self._clients.throttle, len(user_ids)
        metrics.REFRESH_BACKLOG.inc(left)
        try:
            async for part in throttle.slices(user_ids, SLICE):
                while throttle.behind:
                    await asyncio.sleep(PAUSE_SECONDS)
                due = time.monotonic() + len(part) / self._settings.refreshes_per_second
                await self._publisher.resend(self._assignment, part, if_new=if_new)
                metrics.REFRESH_BACKLOG.dec(len(part))
                left -= len(part)
                await asyncio.sleep(due - time.monotonic())
        finally:
            metrics.REFRESH_BACKLOG.dec(left)

    async def _users_with_stale_feeds(self) -> list[str]:
        published = self._assignment.published
        is_stale = self._serving.withdrawals.stale_test(*self._serving.engine.window_keys())
        found: list[str] = []
        async for (start,) in self._clients.throttle.slices(
            range(0, len(published.rows), CHECKED_ROWS)[::-1], 1, 0.2
        ):
            rows = published.rows[start : start + CHECKED_ROWS]
            found += published.user_ids[start + np.flatnonzero(is_stale(rows))].tolist()
        return found

    def _active_users(self) -> list[str]:
        """The most recently active first."""
        published = self._assignment.published
        active = published.rows["active"]
        rows = np.flatnonzero(active > time.time() - 60 * self._settings.active_minutes)
        metrics.ACTIVE_USERS.set(len(rows))
        return list(published.user_ids[rows[np.argsort(-active[rows])]])
