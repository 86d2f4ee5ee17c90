"""Follows rebalances: which partitions of `activity`, and so which users, are this worker's."""

import asyncio
import logging
from collections.abc import Callable

from streams.alerts.sender import AlertSender
from streams.clients import Clients, WorkerConfig
from streams.feeds.assignment import Assignment
from streams.feeds.counting import ActivityCounter
from streams.feeds.expiry import ProfileExpiry
from streams.feeds.overflow import OverflowCounter
from streams.feeds.publisher import FeedPublisher
from streams.feeds.refresh import FeedRefresher
from streams.runtime.tasks import BackgroundTasks, Work
from streams.serving.popularity import PopularitySync
from streams.serving.state import ServingState

log = logging.getLogger(__name__)


class PartitionOwner:
    """All that it knows of users is in Redis too. It forgets them at each rebalance, and reads them again."""

    refresher: FeedRefresher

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
        self.publisher = FeedPublisher(clients, serving, counter, config.worker)
        self.overflow = OverflowCounter(clients, counter)
        self.expiry = ProfileExpiry(clients, serving, self.publisher)
        self.alerts = AlertSender(config, clients, serving)
        self._feed_size = serving.experiments.largest_feed(config.feed)
        self.assignment = Assignment(set(), 1, self._feed_size)
        self._agents: list[Callable[[], Work]] = []
        self._running: asyncio.Task[object] | None = None
        self._rebalancing = asyncio.Lock()

    def while_assigned(self, agent: Callable[[], Work]) -> None:
        """Declares an agent that starts afresh with each assignment, and is cancelled when that ends."""
        self._agents.append(agent)

    async def take(self, partitions: set[int], count: int) -> None:
        log.info("owning %d of %d partitions", len(partitions), count)
        async with self._rebalancing:
            await self._stop_agents()
            self.assignment = Assignment(partitions, count, self._feed_size)
            self._running = self._tasks.spawn(self._run_agents())

    async def release(self) -> None:
        async with self._rebalancing:
            await self._stop_agents()

    async def reload_after(self, repaired: asyncio.Event) -> None:
        """A repair changes profiles without this worker's knowledge, and marks the feeds to send again."""
        while True:
            await repaired.wait()
            repaired.clear()
            async with self._rebalancing:
                if await self._stop_agents():
                    self._running = self._tasks.spawn(self._run_agents())

    async def _stop_agents(self) -> bool:
        """Never in the middle of publishing. False if none were running."""
        async with self.publisher.lock:
            running, self._running = self._running, None
            stopped = running is not None and running.cancel()
        await self.alerts.release_users()
        return stopped

    async def _run_agents(self) -> None:
        self.refresher = FeedRefresher(
            self._clients, self._serving, self.publisher, self.assignment, self._config.worker
        )
        await self.refresher.take_over()
        await asyncio.gather(*(agent() for agent in self._agents))
