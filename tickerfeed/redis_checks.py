"""The part of `doctor` that looks at Redis: how it is set up, and whether it holds all that it should."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime

from kafka.errors import KafkaError

from streams.repair.repairer import Repairer, repairer_for_command
from streams.state.checkpoints import COUNTED_TOPICS
from streams.state.connection import RedisConnection
from tickerfeed.findings import Finding
from tickerfeed.gap_checks import RECENT_DAYS
from tickerfeed.history import ArchivedHistory
from tickerfeed.settings import Settings


def check_redis(settings: Settings) -> list[Finding]:
    async def check() -> list[Finding]:
        connection = RedisConnection(settings.redis, settings.prefix, settings.worker)
        async with repairer_for_command(connection, settings.cluster, ArchivedHistory(settings)) as repairer:
            return [finding async for finding in _findings(settings, connection, repairer)]

    return asyncio.run(check())


async def _findings(
    settings: Settings, connection: RedisConnection, repairer: Repairer
) -> AsyncIterator[Finding]:
    state, info = await connection.state(), await connection.server_info()
    yield Finding("ok", "redis", f"answers at {settings.redis_address}")
    if not info:
        yield Finding(
            "warning", "redis", "refuses INFO, so its version, persistence and eviction were not checked"
        )
    if info.get("role") == "slave" and not connection.is_cluster:
        yield Finding("FAILED", "redis", "is a replica, which refuses writes: name the primary")
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        yield Finding("FAILED", "redis", "would evict data when full: set maxmemory-policy noeviction")
    if info and not info.get("aof_enabled"):
        yield Finding("warning", "redis", "would have much to restore after a crash: set appendonly yes")

    if state.lost_at > time.time() - RECENT_DAYS * 86400:
        when = f"{datetime.fromtimestamp(state.lost_at, UTC):%Y-%m-%d %H:%M} UTC"
        yield Finding("warning", "redis", f"{when}: it was found to have lost data, and a repair began")
    if state.needs_migration:
        yield Finding("warning", "redis", "holds format 1, which the next worker to start will migrate")
        return
    with suppress(ConnectionError, KafkaError):  # The check of Kafka reports those.
        # Diagnosing would make a missing topic, and `doctor` changes nothing.
        exist = settings.cluster.topic_ids().keys() >= set(map(settings.cluster.topic, COUNTED_TOPICS))
        if exist and (loss := (await repairer.diagnose()).loss):
            advice = "it is being repaired" if await repairer.is_running() else "a running worker repairs it"
            yield Finding("FAILED", "redis", f"has lost data: {loss}; {advice}")
