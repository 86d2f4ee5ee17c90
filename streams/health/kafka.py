"""Asking Kafka something every second, so that /readyz is right even when no event comes."""

import asyncio
import logging
import time
from typing import Any

from models.errors import InputError
from streams.clients import Clients
from streams.kafka.consumer import reader
from streams.kafka.faust_app import BatchingApp
from streams.kafka.settings import INPUTS, ROLES, SHARED
from streams.runtime import metrics

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
REMAKE_SECONDS = 5.0  # Time for whoever deleted a topic to make it again with their own settings.
TIMEOUT_SECONDS = 4.0

# A series that first appears at 1 shows no increase, so each starts at 0.
for metric, labels in (
    (metrics.EVENTS, INPUTS),
    (metrics.DEAD_LETTERS, INPUTS),
    (metrics.LAST_GAP, ROLES),
    (metrics.LAG, SHARED),
):
    for label in labels:
        metric.labels(label)


async def watch_kafka(clients: Clients, app: BatchingApp) -> None:
    """Follows the state of the topics, and where they end, which gives the lag."""
    roles = {clients.cluster.topic(role): role for role in SHARED}
    faults = TopicFaults(clients)
    async with reader(clients.cluster, clients.kafka) as probe:

        async def ends() -> Any:
            await faults.check()
            partitions = clients.topics.readable(app.batcher.assigned())
            return (
                await asyncio.wait_for(probe.end_offsets(partitions), TIMEOUT_SECONDS) if partitions else {}
            )

        while True:
            lags = app.batcher.lags(await clients.kafka.retry(ends))
            for topic, role in roles.items():
                metrics.LAG.labels(role).set(lags[topic])
            await asyncio.sleep(POLL_SECONDS)


class TopicFaults:
    """Reports the topics that are missing or refuse writes, and makes Tickerfeed's own again."""

    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self._faults: dict[str, str | None] = {}
        self._remake_at: dict[str, float] = {}

    async def check(self) -> None:
        topics, now = await self._clients.topics.refresh(), time.monotonic()
        for role in ROLES:
            name = self._clients.cluster.topic(role)
            fault = topics[role].write_fault if role in topics else f"{name} does not exist"
            if fault != self._faults.get(role):
                log.log(logging.ERROR if fault else logging.INFO, "the topic %s", fault or f"{name} is back")
            self._faults[role] = fault
            metrics.TOPIC_WRITABLE.labels(role).set(not fault)
        # An input topic is its producers' to make.
        missing = set(ROLES) - {*topics, *INPUTS}
        self._remake_at = {role: self._remake_at.get(role, now + REMAKE_SECONDS) for role in missing}
        if due := [role for role, at in self._remake_at.items() if at <= now]:
            try:
                await self._clients.topics.make(due)
            except InputError as error:
                log.error("%s", error)
                self._remake_at |= dict.fromkeys(due, now + 60)
