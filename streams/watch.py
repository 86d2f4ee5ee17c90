"""Asking Kafka and Redis something every second, so that /readyz is right even when no event comes."""

import asyncio
from typing import Any

from aiokafka import TopicPartition

from streams import metrics
from streams.kafka.settings import SHARED
from streams.setup import Servers
from streams.transport.batching import BatchingApp
from streams.transport.reader import reader
from streams.users.owner import Owner

POLL_SECONDS = 1.0
PATIENCE_SECONDS = 4.0


async def watch_kafka(servers: Servers, app: BatchingApp) -> None:
    """The question is where the topics end, which also gives the lag."""
    roles = {servers.cluster.topic(role): role for role in SHARED}
    rules = TopicPartition(servers.cluster.topic("rules"), 0)  # Asked about even with nothing assigned.
    async with reader(servers.cluster, servers.kafka) as probe:

        async def ends() -> Any:
            return await asyncio.wait_for(
                probe.end_offsets([rules, *app.batcher.assigned()]), PATIENCE_SECONDS
            )

        while True:
            lags = app.batcher.lags(await servers.kafka.insist(ends))
            for topic, role in roles.items():
                metrics.LAG.labels(role).set(lags[topic])
            await asyncio.sleep(POLL_SECONDS)


async def watch_redis(servers: Servers, owner: Owner) -> None:
    """The question is whether there has been a rebuild."""
    known = await servers.redis.insist(servers.connection.state)
    while True:
        await asyncio.sleep(POLL_SECONDS)
        state = await servers.redis.insist(servers.connection.state)
        if state.restored and state.restored != known.restored:
            await owner.reload(state.restored)
        known = state
