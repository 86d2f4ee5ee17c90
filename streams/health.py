"""Asking Kafka and Redis something every second, so that /readyz is right even when no event comes."""

import asyncio
from typing import Any

from aiokafka import TopicPartition

from streams.clients import Clients
from streams.kafka.consumer import reader
from streams.kafka.faust_app import BatchingApp
from streams.kafka.settings import SHARED
from streams.owner import PartitionOwner
from streams.runtime import metrics

POLL_SECONDS = 1.0
PATIENCE_SECONDS = 4.0


async def watch_kafka(clients: Clients, app: BatchingApp) -> None:
    """The question is where the topics end, which also gives the lag."""
    roles = {clients.cluster.topic(role): role for role in SHARED}
    rules = TopicPartition(clients.cluster.topic("rules"), 0)  # Asked about even with nothing assigned.
    async with reader(clients.cluster, clients.kafka) as probe:

        async def ends() -> Any:
            return await asyncio.wait_for(
                probe.end_offsets([rules, *app.batcher.assigned()]), PATIENCE_SECONDS
            )

        while True:
            lags = app.batcher.lags(await clients.kafka.retry(ends))
            for topic, role in roles.items():
                metrics.LAG.labels(role).set(lags[topic])
            await asyncio.sleep(POLL_SECONDS)


async def watch_redis(clients: Clients, owner: PartitionOwner) -> None:
    """The question is whether there has been a rebuild."""
    known = await clients.redis.retry(clients.connection.state)
    while True:
        await asyncio.sleep(POLL_SECONDS)
        state = await clients.redis.retry(clients.connection.state)
        if state.restored and state.restored != known.restored:
            await owner.reload(state.restored)
        known = state
