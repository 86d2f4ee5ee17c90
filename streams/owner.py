"""Being the owner of some partitions of `activity`, and so of their users."""

import asyncio
import logging
import math

from streams.alerts.sender import AlertSender
from streams.clients import Clients, WorkerConfig
from streams.feeds.assignment import Assignment
from streams.feeds.counting import ActivityCounter
from streams.feeds.overflow import OverflowCounter
from streams.feeds.publisher import FeedPublisher
from streams.feeds.refresh import FeedRefresher
from streams.runtime.tasks import BackgroundTasks
from streams.serving.popularity import PopularitySync
from streams.serving.state import ServingState

log = logging.getLogger(__name__)

CLOCK_SKEW_SECONDS = 10.0


class PartitionOwner:
    """All that it knows of users is in Redis too. It forgets them at each rebalance, and reads them again."""

    def __init__(
        self,
        config: WorkerConfig,
        clients: Clients,
        serving: ServingState,
        popularity: PopularitySync,
        tasks: BackgroundTasks,
    ) -> None:
        self._config, self._clients, self._serving, self._tasks = config, clients, serving, tasks
        counter = ActivityCounter(clients, serving, popularity)
        self.publisher, self.overflow = (
            FeedPublisher(clients, serving, counter, config.worker),
            OverflowCounter(clients, counter),
        )
        self.assignment = Assignment(set(), 1, config.feed.size, config.alerts)
        self._alert_sender = AlertSender(config, clients, serving, self.publisher.lock)
        self._duties: asyncio.Task[object] | None = None
        self._turn = asyncio.Lock()

    async def take(self, partitions: set[int], count: int) -> None:
        log.info("owning %d of %d partitions", len(partitions), count)
        async with self._turn:
            await self._stop_duties()
            self.assignment = Assignment(partitions, count, self._config.feed.size, self._config.alerts)
            self._duties = self._tasks.spawn(self._look_after(self.assignment))

    async def release(self) -> None:
        async with self._turn:
            await self._stop_duties()

    async def reload(self, began: float) -> None:
        """After a rebuild, which changes profiles behind the worker's back."""
        async with self._turn:
            if await self._stop_duties():
                self._duties = self._tasks.spawn(
                    self._look_after(self.assignment, began - CLOCK_SKEW_SECONDS)
                )

    async def _stop_duties(self) -> bool:
        """Never in the middle of publishing. False if there were none."""
        async with self._alert_sender.lock, self.publisher.lock:
            duties, self._duties = self._duties, None
            return duties is not None and duties.cancel()

    async def _look_after(self, assignment: Assignment, doubted_from: float = math.inf) -> None:
        refresher = FeedRefresher(
            self._clients, self._serving, self.publisher, assignment, self._config.worker
        )
        await refresher.take_over(doubted_from)
        await asyncio.gather(
            refresher.follow_withdrawals(),
            refresher.follow_news(),
            self._alert_sender.follow_stories(assignment),
        )
