"""Feeds that are sent without their user doing anything: for a withdrawn story, or for a new one."""

import asyncio
import time
from functools import partial

import numpy as np

from streams.clients import Clients
from streams.feeds.assignment import Assignment
from streams.feeds.publisher import FeedPublisher
from streams.runtime import metrics
from streams.serving.state import ServingState
from streams.settings import WorkerSettings

TURN = 128  # Users, between two batches of trades and clicks.
ADOPTED_ROWS = 500  # Records read from Redis between two batches, unless one shard has more.
AUDIT_ROWS = 16_384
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
        self._serving.audit_due.set()
        self._serving.refresh_due.set()

    async def follow_withdrawals(self) -> None:
        """Whoever has a withdrawn story gets a new feed, however long ago they were active."""
        while True:
            await self._serving.audit_due.wait()
            self._serving.audit_due.clear()
            async for turn in self._clients.throttle.slices(await self._audit(), TURN):
                await self._publisher.resend(self._assignment, turn)
            await asyncio.sleep(PAUSE_SECONDS)

    async def follow_news(self) -> None:
        """Recently active users get a new feed if it has gained a story, at a bounded rate."""
        throttle = self._clients.throttle
        while True:
            await self._serving.refresh_due.wait()
            self._serving.refresh_due.clear()
            active = self._active_users()
            metrics.REFRESH_BACKLOG.set(len(active))
            async for turn in throttle.slices(active, TURN):
                while throttle.behind:
                    await asyncio.sleep(PAUSE_SECONDS)
                due = time.monotonic() + len(turn) / self._settings.refreshes_per_second
                await self._publisher.resend(self._assignment, turn, if_new=True)
                metrics.REFRESH_BACKLOG.dec(len(turn))
                await asyncio.sleep(due - time.monotonic())
            await asyncio.sleep(PAUSE_SECONDS)

    async def _audit(self) -> list[str]:
        published = self._assignment.published
        is_stale = self._serving.withdrawals.audit(*self._serving.engine.window_keys())
        found: list[str] = []
        async for (start,) in self._clients.throttle.slices(
            range(0, len(published.rows), AUDIT_ROWS)[::-1], 1, 0.2
        ):
            rows = published.rows[start : start + AUDIT_ROWS]
            found += published.user_ids[start + np.flatnonzero(is_stale(rows))].tolist()
        return found

    def _active_users(self) -> list[str]:
        """The most recently active first."""
        published = self._assignment.published
        active = published.rows["active"]
        rows = np.flatnonzero(active > time.time() - 60 * self._settings.active_minutes)
        metrics.ACTIVE_USERS.set(len(rows))
        return list(published.user_ids[rows[np.argsort(-active[rows])]])
