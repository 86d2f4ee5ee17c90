"""Being the owner of some partitions of `activity`, and so of their users."""

import asyncio
import logging
import math

from streams.serving.heat import Heat
from streams.serving.live import Live
from streams.setup import Servers, Setup
from streams.tasks import Tasks
from streams.users.alerts import Alerter
from streams.users.counting import Tally
from streams.users.feeds import Feeder
from streams.users.overflow import Overflow
from streams.users.refresh import Refresher
from streams.users.tenure import Tenure

log = logging.getLogger(__name__)

CLOCK_SKEW_SECONDS = 10.0


class Owner:
    """All that it knows of users is in Redis too. It forgets them at each rebalance, and reads them again."""

    def __init__(self, setup: Setup, servers: Servers, live: Live, heat: Heat, tasks: Tasks) -> None:
        self._setup, self._servers, self._live, self._tasks = setup, servers, live, tasks
        tally = Tally(servers, live, heat)
        self.feeder, self.overflow = Feeder(servers, live, tally, setup.worker), Overflow(servers, tally)
        self.tenure = Tenure(set(), 1, setup.feed.size, setup.alerts)
        self._alerter = Alerter(setup, servers, live, self.feeder.lock)
        self._duties: asyncio.Task[object] | None = None
        self._turn = asyncio.Lock()

    async def take(self, partitions: set[int], count: int) -> None:
        log.info("owning %d of %d partitions", len(partitions), count)
        async with self._turn:
            await self._stop_duties()
            self.tenure = Tenure(partitions, count, self._setup.feed.size, self._setup.alerts)
            self._duties = self._tasks.spawn(self._look_after(self.tenure))

    async def release(self) -> None:
        async with self._turn:
            await self._stop_duties()

    async def reload(self, began: float) -> None:
        """After a rebuild, which changes profiles behind the worker's back."""
        async with self._turn:
            if await self._stop_duties():
                self._duties = self._tasks.spawn(self._look_after(self.tenure, began - CLOCK_SKEW_SECONDS))

    async def _stop_duties(self) -> bool:
        """Never in the middle of publishing. False if there were none."""
        async with self._alerter.lock, self.feeder.lock:
            duties, self._duties = self._duties, None
            return duties is not None and duties.cancel()

    async def _look_after(self, tenure: Tenure, doubted_from: float = math.inf) -> None:
        refresher = Refresher(self._servers, self._live, self.feeder, tenure, self._setup.worker)
        await refresher.take_over(doubted_from)
        await asyncio.gather(
            refresher.follow_withdrawals(), refresher.follow_news(), self._alerter.follow_stories(tenure)
        )
