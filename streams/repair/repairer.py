"""Deciding what Redis needs, and doing it, in one process at a time."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from functools import partial

import numpy as np
from kafka.errors import CoordinatorLoadInProgressError, CoordinatorNotAvailableError, NotCoordinatorError
from redis.exceptions import LockError, RedisError

from models.errors import InputError
from streams.kafka.cluster import Cluster
from streams.kafka.monitor import TopicMonitor
from streams.repair.diagnosis import Diagnosis, diagnose
from streams.repair.history import HistorySource
from streams.repair.migration import Migration
from streams.repair.repair import Repair, Restored
from streams.repair.topics import Partitions, read_partitions
from streams.runtime.outages import Dependency, kafka_is_down
from streams.runtime.shards import SHARDS
from streams.state.checkpoints import Checkpoints
from streams.state.connection import RedisConnection
from streams.state.layout import HEADER, HEADER_FIELD, OFFSET
from streams.state.shards import RepairInterrupted, ShardStore

log = logging.getLogger(__name__)

LOCK_SECONDS = 10  # How long a repair that was killed keeps others from starting.
# A new cluster makes its topic of offsets when it is first asked for some, and refuses meanwhile.
NO_COORDINATOR = (CoordinatorNotAvailableError, CoordinatorLoadInProgressError, NotCoordinatorError)
COORDINATOR_SECONDS = 60
KEEPS_LOSING = "Redis loses what is restored to it: give it memory, and set maxmemory-policy noeviction"


def is_passing(error: Exception) -> bool:
    """Whether a repair that failed so may work later: the fault is in the archive, the model or Kafka."""
    return isinstance(error, RepairInterrupted | InputError | OSError) or kafka_is_down(error)


class Repairer:
    def __init__(
        self,
        connection: RedisConnection,
        cluster: Cluster,
        kafka: Dependency,
        topics: TopicMonitor,
        history: HistorySource,
        known: Checkpoints | None = None,
    ) -> None:
        """`known` is what a worker remembers, which shows a loss before any offset is committed."""
        self._connection, self._known, self._shards = (
            connection,
            known or Checkpoints(),
            ShardStore(connection),
        )
        self._cluster, self._kafka, self._topics = cluster, kafka, topics
        self._history = history
        self._lock = connection.redis.lock(connection.key("repairing"), LOCK_SECONDS, thread_local=False)

    async def diagnose(self) -> Diagnosis:
        return await diagnose(self._partitions, self._shards, self._known)

    async def is_running(self) -> bool:
        """Here or in any other process."""
        return bool(await self._lock.locked())

    async def repair(self, rebuild: Collection[int] = (), *, accept_loss: bool = False) -> Restored | None:
        """Also makes the shards in `rebuild` afresh. None if another process is repairing."""
        if not await self._lock.acquire(blocking=False):
            return None
        async with self._holding_lock():
            connection = self._connection
            if (await connection.state()).needs_migration:
                await Migration(connection, self._topics, await self._partitions()).run()
            found = await self.diagnose()  # Again, since the last holder of the lock may have done the work.
            if found.is_sound and not rebuild:
                return Restored()
            epoch = max(time.time(), found.headers["epoch"].max() + 1, max(self._known.epochs) + 1)
            if not rebuild and await self._start_empty(found, epoch):
                return Restored()
            await self._report(found)
            history, began = await asyncio.to_thread(self._history.open), time.monotonic()
            repair = Repair(connection, history, found, epoch, np.isin(np.arange(SHARDS), list(rebuild)))
            if not accept_loss:
                repair.require_whole_history()
            restored = await repair.run(self._cluster, self._kafka)
            log.info("restored %d events to Redis in %.1f s", restored.events, time.monotonic() - began)
            return restored

    async def _start_empty(self, found: Diagnosis, epoch: float) -> bool:
        """Makes the shards of a new installation. False if it is not one."""
        partitions = found.partitions.values()
        if not (found.is_new and found.missing.all()) or any(
            one.end for theirs in partitions for one in theirs
        ):
            return False
        if await asyncio.to_thread(self._history.has_archive):
            return False
        header = {HEADER_FIELD: HEADER.pack(epoch, 0, bytes(8))}
        await self._connection.save_state()
        await self._shards.pause(range(SHARDS))
        await self._shards.resume(
            {
                shard: header | {theirs[shard % len(theirs)].field: OFFSET.pack(0) for theirs in partitions}
                for shard in range(SHARDS)
            }
        )
        return True

    async def _report(self, found: Diagnosis) -> None:
        if found.loss is None:
            await self._connection.save_state()
            return
        last_writes = found.headers["seq"][found.behind] / 1e6
        await self._connection.save_state(
            lost_at=time.time(), lost_since=float(last_writes.min(initial=time.time()))
        )

    async def _partitions(self) -> Partitions:
        return await self._topics.ask(partial(read_partitions, cluster=self._cluster))

    @asynccontextmanager
    async def _holding_lock(self) -> AsyncIterator[None]:
        """The lock only spares repeated work. Pausing a shard is what keeps two repairs from mixing."""

        async def renew() -> None:
            while True:
                await asyncio.sleep(LOCK_SECONDS / 5)
                with suppress(RedisError, LockError):
                    await self._lock.reacquire()

        renewing = asyncio.create_task(renew())
        try:
            yield
        finally:
            renewing.cancel()
            with suppress(RedisError, LockError):
                await self._lock.release()


@asynccontextmanager
async def repairer_for_command(
    connection: RedisConnection, cluster: Cluster, history: HistorySource
) -> AsyncIterator[Repairer]:
    """Unlike a worker's, it waits out no outage. Closes the connection."""
    deadline = time.monotonic() + COORDINATOR_SECONDS
    kafka = Dependency(
        "kafka", lambda error: isinstance(error, NO_COORDINATOR) and time.monotonic() < deadline
    )
    topics = TopicMonitor(cluster, kafka)
    try:
        yield Repairer(connection, cluster, kafka, topics, history)
    finally:
        topics.close()
        await connection.close()


async def rebuild_all(connection: RedisConnection, cluster: Cluster, history: HistorySource) -> Restored:
    """For `tickerfeed rebuild`: makes every shard afresh, whatever Redis holds."""
    async with repairer_for_command(connection, cluster, history) as repairer:
        await connection.server_info()
        for _ in range(3):
            with suppress(RepairInterrupted):
                while (restored := await repairer.repair(range(SHARDS), accept_loss=True)) is None:
                    await asyncio.sleep(0.5)
                if not (await repairer.diagnose()).loss:
                    return restored
    raise ConnectionError(KEEPS_LOSING)
