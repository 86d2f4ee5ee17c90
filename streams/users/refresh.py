"""Feeds that are sent without their user doing anything: for a withdrawn story, or for a new one."""

import asyncio
import time
from functools import partial

import numpy as np

from streams import metrics
from streams.serving.live import Live
from streams.settings import WorkerSettings
from streams.setup import Servers
from streams.users.feeds import Feeder
from streams.users.tenure import Tenure

TURN = 128  # Users, between two batches of trades and clicks.
AUDIT_ROWS = 16_384
PAUSE_SECONDS = 0.5  # Between rounds, so that a burst of news makes one.


class Refresher:
    def __init__(
        self, servers: Servers, live: Live, feeder: Feeder, tenure: Tenure, settings: WorkerSettings
    ) -> None:
        self._servers, self._live, self._feeder, self._tenure = servers, live, feeder, tenure
        self._settings = settings

    async def take_over(self, doubted_from: float) -> None:
        """Stamps the partitions as this worker's, and learns what has been published on them.

        Feeds sent from `doubted_from` on may have come from half-rebuilt profiles, and are sent again.
        """
        redis, store, tenure = self._servers.redis, self._servers.profiles, self._tenure
        async with self._feeder.lock:
            await redis.insist(partial(store.update, {}, tenure.partitions))
        async for (shard,) in self._servers.pace.turns(tenure.shards, 1):
            async with self._feeder.lock:
                tenure.published.adopt(await redis.insist(partial(store.feeds, shard)))
        sent = tenure.published.rows["sent"]
        sent[sent >= doubted_from] = 0
        self._live.audit_due.set()
        self._live.refresh_due.set()

    async def follow_withdrawals(self) -> None:
        """Whoever has a withdrawn story gets a new feed, however long ago they were active."""
        while True:
            await self._live.audit_due.wait()
            self._live.audit_due.clear()
            async for turn in self._servers.pace.turns(await self._audit(), TURN):
                await self._feeder.resend(self._tenure, turn)
            await asyncio.sleep(PAUSE_SECONDS)

    async def follow_news(self) -> None:
        """Recently active users get a new feed if it has gained a story, at a bounded rate."""
        pace = self._servers.pace
        while True:
            await self._live.refresh_due.wait()
            self._live.refresh_due.clear()
            active = self._active_users()
            metrics.REFRESH_BACKLOG.set(len(active))
            async for turn in pace.turns(active, TURN):
                while pace.behind:
                    await asyncio.sleep(PAUSE_SECONDS)
                due = time.monotonic() + len(turn) / self._settings.refreshes_per_second
                await self._feeder.resend(self._tenure, turn, if_new=True)
                metrics.REFRESH_BACKLOG.dec(len(turn))
                await asyncio.sleep(due - time.monotonic())
            await asyncio.sleep(PAUSE_SECONDS)

    async def _audit(self) -> list[str]:
        published = self._tenure.published
        is_stale = self._live.withdrawals.audit(*self._live.engine.window_keys())
        expired = time.time() - self._servers.connection.profile_seconds
        found: list[str] = []
        async for (start,) in self._servers.pace.turns(
            range(0, len(published.rows), AUDIT_ROWS)[::-1], 1, 0.2
        ):
            rows = published.rows[start : start + AUDIT_ROWS]
            stale = is_stale(rows) | (rows["sent"] < expired)
            found += published.user_ids[start + np.flatnonzero(stale)].tolist()
        return found

    def _active_users(self) -> list[str]:
        """The most recently active first."""
        published = self._tenure.published
        active = published.rows["active"]
        rows = np.flatnonzero(active > time.time() - 60 * self._settings.active_minutes)
        metrics.ACTIVE_USERS.set(len(rows))
        return list(published.user_ids[rows[np.argsort(-active[rows])]])
