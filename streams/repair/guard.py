"""A worker's watch over Redis: nothing is read or written while the shards are in doubt."""

import asyncio
import logging
import time
from contextlib import suppress

import numpy as np

from models.arrays import Records
from streams.repair.diagnosis import Expectation
from streams.repair.repairer import KEEPS_LOSING, Repairer, is_passing
from streams.runtime import metrics
from streams.runtime.outages import Dependency
from streams.state.checkpoints import Checkpoints
from streams.state.connection import RedisConnection
from streams.state.shards import RepairInterrupted, ShardStore

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
WAIT_SECONDS = 0.2  # Between looks at a repair that another process is making.
RETRY_SECONDS = 5.0
PAUSE_SECONDS = 3.0  # `tickerfeed rebuild` pauses shards for less, and that leaves a worker ready.


class StateGuard:
    def __init__(
        self, connection: RedisConnection, known: Checkpoints, repairer: Repairer, redis: Dependency
    ) -> None:
        self.repairing = False
        self.repaired = asyncio.Event()  # Profiles have changed without this worker's knowledge.
        self._connection, self._known, self._repairer, self._redis = connection, known, repairer, redis
        self._shards = ShardStore(connection)
        self._changed = False
        self._told: str | None = None
        metrics.STATE_REPAIRING.set_function(lambda: self.repairing)

    async def run(self) -> None:
        known = self._known
        known.doubt()
        while True:
            await self._redis.retry(self._verify if known.doubted.is_set() else self._poll)
            if self._changed and not await self._redis.retry(self._repairer.is_running):
                self._changed = False
                self.repaired.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(known.doubted.wait(), POLL_SECONDS)

    async def _poll(self) -> None:
        """Finds a loss in shards that no event touches, and learns how far other workers have counted."""
        known, expected = self._known, Expectation(self._known)
        await self._read_state()
        fields = {role: [one.field for one in theirs] for role, theirs in known.partitions.items()}
        headers = await self._shards.headers(fields)
        if (
            headers["paused"].any()
            or (headers["epoch"] != expected.epochs).any()
            or expected.unmet_by(headers).any()
        ):
            known.doubt()
        else:
            self._learn(headers)

    async def _verify(self) -> None:
        """Returns when the shards hold all that Kafka says they must, having repaired them if need be."""
        known, began, attempts = self._known, time.monotonic(), 0
        while True:
            known.doubted.clear()
            try:
                await self._read_state()
                found = None if known.state.needs_migration else await self._repairer.diagnose()
                if found and found.is_sound:
                    break
                if found and found.loss and not self.repairing:
                    log.error("Redis has lost data, and is being repaired: %s", found.loss)
                self.repairing |= not found or bool(found.loss) or time.monotonic() > began + PAUSE_SECONDS
                if attempts > 1:
                    self._tell(KEEPS_LOSING)
                    await asyncio.sleep(RETRY_SECONDS)
                attempts += await self._repair()
            except BaseException:
                known.doubted.set()
                raise
        self._learn(found.headers)
        if self.repairing:
            log.info("the state in Redis is whole")
        self.repairing, self._told = False, None
        if not known.doubted.is_set():
            known.verified.set()

    async def _repair(self) -> bool:
        """True if this worker wrote to the shards."""
        try:
            if await self._repairer.repair() is not None:
                return True
            await asyncio.sleep(WAIT_SECONDS)
        except RepairInterrupted:
            return True
        except Exception as error:
            if not is_passing(error):
                raise
            self.repairing = True
            self._tell(f"Redis cannot be repaired yet: {error or type(error).__name__}")
            await asyncio.sleep(RETRY_SECONDS)
        return False

    async def _read_state(self) -> None:
        self._known.state = await self._connection.state()
        metrics.STATE_LOST.set(self._known.state.lost_at)

    def _learn(self, headers: Records) -> None:
        known = self._known
        repaired = headers["epoch"] != known.epochs
        self._changed |= bool(repaired.any()) and any(known.epochs)
        known.epochs, known.seq = headers["epoch"].tolist(), max(known.seq, int(headers["seq"].max()))
        for role, partitions in known.partitions.items():
            for number, partition in enumerate(partitions):
                own = slice(number, None, len(partitions))
                earlier = np.where(repaired[own], 0, partition.least[own])
                partition.least[own] = least = np.maximum(earlier, headers[role][own]).tolist()
                partition.highest = max(least, default=0)

    def _tell(self, problem: str) -> None:
        if problem != self._told:
            log.error("%s", problem)
        self._told = problem
