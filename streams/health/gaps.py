"""Noticing records that were deleted before the workers read them, and repairing what can be."""

import asyncio
import logging
import sys
import time
from collections import Counter, defaultdict
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError

from models.errors import InputError
from models.events import wire
from models.events.types import News
from models.gaps import Gap
from streams.clients import Clients
from streams.ingest.routing import EventRouter
from streams.kafka.consumer import reader
from streams.kafka.faust_app import BatchingApp
from streams.kafka.settings import SHARED
from streams.kafka.topics import COMPACTED, cleanup_configs
from streams.runtime import metrics
from streams.serving.state import ServingState

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
TIMEOUT_SECONDS = 5.0


class GapDetector:
    def __init__(
        self, clients: Clients, app: BatchingApp, serving: ServingState, window_seconds: float
    ) -> None:
        self._clients, self._app, self._serving, self._window_seconds = clients, app, serving, window_seconds
        self._roles = {clients.cluster.topic(role): role for role in SHARED}
        self._topic_ids: dict[str, str] = {}  # By role, as they are in Redis.

    async def run(self) -> None:
        clients = self._clients
        async with reader(clients.cluster, clients.kafka) as probe:
            while True:
                await self._find_replaced_topics()
                await self._find_expired_records(probe)
                for gap in await clients.redis.retry(clients.gaps.gaps):
                    metrics.LAST_GAP.labels(gap.topic).set(gap.at)
                await asyncio.sleep(POLL_SECONDS)

    async def _find_replaced_topics(self) -> None:
        clients = self._clients
        for role, topic in clients.topics.topics.items():
            if self._topic_ids.get(role) != topic.id:
                stored = await clients.redis.retry(partial(clients.gaps.save_topic_id, role, topic.id))
                # Redis has no earlier id after a wipe.
                earlier, self._topic_ids[role] = stored or self._topic_ids.get(role), topic.id
                if earlier not in (None, topic.id):
                    await self._report(
                        role, f"{topic.name} was deleted and made again, with any unread records"
                    )
                    await self._repair(role)

    async def _find_expired_records(self, probe: AIOKafkaConsumer) -> None:
        clients, positions = self._clients, self._app.positions
        ids, handled = positions.topic_ids, self._app.batcher.handled()
        jumps, positions.jumps = positions.jumps, []
        unread: dict[TopicPartition, list[tuple[int, int]]] = defaultdict(list)
        for jump in jumps:
            if jump.topic_id == ids[jump.partition.topic]:
                unread[jump.partition].append((jump.start, jump.end))
        firsts = await clients.kafka.retry(partial(self._first_offsets, probe, {*handled, *unread}))
        for partition, position in positions.next.items():
            unread[partition].append((position, sys.maxsize))
        saved, progress, lost = await clients.redis.retry(clients.gaps.progress), {}, Counter[str]()
        for partition, first in firsts.items():
            if ids[partition.topic] != clients.topics.ids[partition.topic]:
                continue
            place = ids[partition.topic], partition.partition
            expired = [(start, min(end, first)) for start, end in unread[partition] if start < first]
            # What expired before a group's very first read is no gap.
            if place in saved or (expired and expired[0][0] > 0):
                lost[partition.topic] += sum(
                    max(end - max(start, saved.get(place, 0)), 0) for start, end in expired
                )
            reached = max([handled.get(partition, 0), *(end for _, end in expired)])
            if reached > saved.get(place, -1) and (reached or not first):
                progress[place] = reached
        for topic, count in (+lost).items():
            await self._report(
                self._roles[topic], f"{count:,} records of {topic} expired before they were read"
            )
        await clients.redis.retry(partial(clients.gaps.save_progress, progress))

    async def _first_offsets(
        self, probe: AIOKafkaConsumer, partitions: set[TopicPartition]
    ) -> dict[TopicPartition, int]:
        if not (readable := self._clients.topics.readable(partitions)):
            return {}
        return dict(await asyncio.wait_for(probe.beginning_offsets(readable), TIMEOUT_SECONDS))

    async def _report(self, role: str, text: str) -> None:
        log.error("%s", text)
        await self._clients.redis.retry(partial(self._clients.gaps.add, Gap(time.time(), role, text)))

    async def _repair(self, role: str) -> None:
        """Of the workers, only the first to see a topic's new id comes here."""
        if role in COMPACTED:
            await self._clients.topics.ask(partial(self._make_compacted, role))
        if role == "articles":
            await self._refill_articles()

    def _make_compacted(self, role: str, admin: KafkaAdminClient) -> None:
        """A broker that makes missing topics by itself gives them a retention, which would expire rules."""
        cluster = self._clients.cluster
        configs = {name: str(value) for name, value in cleanup_configs(role, cluster.topics).items()}
        try:
            admin.alter_configs([ConfigResource("topic", cluster.topic(role), configs)])
        except (KafkaError, ValueError) as error:
            log.warning("check that %s has cleanup.policy=compact, as setting it failed: %s", role, error)

    async def _refill_articles(self) -> None:
        """A starting worker reads its window from the topic."""
        clients, window = self._clients, self._serving.engine.articles()[::-1]

        def archived() -> list[News]:
            archive = clients.open_archive()
            return archive.news(self._window_seconds) if archive else []

        producer = clients.producer()
        async for part in clients.throttle.slices(window, 256):
            await producer.send("articles", [one.id.encode() for one in part], list(map(wire.encode, part)))
        try:
            known = {article.id for article in window}
            others = [story for story in await asyncio.to_thread(archived) if story.id not in known]
        except (InputError, OSError) as error:
            log.error("no stories were taken from the archive: %s", error)
            others = []
        await EventRouter(clients, self._serving).articles(others)
        log.info("sent %d stories to %s again", len(window) + len(others), clients.cluster.topic("articles"))
