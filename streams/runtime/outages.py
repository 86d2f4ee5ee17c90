"""Waiting out an outage of Kafka or Redis, and reporting it in /readyz, the metrics and the log."""

import asyncio
import logging
import random
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import aiokafka.errors
import kafka.errors
import redis.exceptions

from streams.runtime import metrics

log = logging.getLogger(__name__)

Result = TypeVar("Result")

LONGEST_PAUSE = 2.0
REDIS_DOWN = (
    redis.exceptions.ConnectionError,
    redis.exceptions.TimeoutError,
    redis.exceptions.ReadOnlyError,
    redis.exceptions.OutOfMemoryError,
    redis.exceptions.ClusterError,
    redis.exceptions.TryAgainError,
    redis.exceptions.RedisClusterException,
)
# Redis cannot write to its disk, is busy with a script, lacks replicas or memory, or is not the primary.
# Redis 6.2 puts the code after the place in the script, and a pipeline puts it after the command.
REDIS_REFUSAL = re.compile(r"(^|: -?)(MISCONF|BUSY|NOREPLICAS|OOM|READONLY|MASTERDOWN|CLUSTERDOWN) ")
KAFKA_DOWN = (
    ConnectionError,
    TimeoutError,
    aiokafka.errors.KafkaTimeoutError,
    aiokafka.errors.OutOfOrderSequenceNumber,
    aiokafka.errors.UnknownProducerId,
    kafka.errors.KafkaTimeoutError,
)


def redis_is_down(error: Exception) -> bool:
    if isinstance(error, redis.exceptions.ResponseError) and REDIS_REFUSAL.search(str(error)):
        return True
    return isinstance(error, REDIS_DOWN)


def kafka_is_down(error: Exception) -> bool:
    return isinstance(error, KAFKA_DOWN) or getattr(error, "retriable", False)


class Dependency:
    """A server that the worker depends on. It counts as up unless some call to it is failing or stalled."""

    def __init__(
        self,
        name: str,
        is_down: Callable[[Exception], bool],
        reconnect: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self.name, self.is_down, self._reconnect = name, is_down, reconnect
        self._failing = 0
        self._outages = metrics.OUTAGES.labels(name)

    @property
    def up(self) -> bool:
        return not self._failing

    @contextmanager
    def down_if_slow(self, seconds: float, cause: str) -> Iterator[None]:
        """For a call that a client library repeats by itself, and so hangs where it might have failed."""
        with ExitStack() as exits:
            timer = asyncio.get_running_loop().call_later(
                seconds, lambda: exits.enter_context(self._down(cause))
            )
            exits.callback(timer.cancel)
            yield

    async def retry(self, call: Callable[[], Awaitable[Result]]) -> Result:
        """Repeats a call, which must be safe to repeat, until it works or fails for another cause."""
        try:
            return await call()
        except Exception as error:
            if not self.is_down(error):
                raise
            cause = str(error) or type(error).__name__
        with self._down(cause):
            return await self._back_off(call)

    @contextmanager
    def _down(self, cause: str) -> Iterator[None]:
        if self.up:
            self._outages.inc()
            log.warning("waiting for %s: %s", self.name, cause)
        self._failing += 1
        try:
            yield
        finally:
            self._failing -= 1
        if self.up:
            log.info("%s is back", self.name)

    async def _back_off(self, call: Callable[[], Awaitable[Result]]) -> Result:
        pause = 0.1
        while True:
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE)
            try:
                if self._reconnect:
                    await self._reconnect()
                return await call()
            except Exception as error:
                if not self.is_down(error):
                    raise
