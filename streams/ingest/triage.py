"""While the link agent works through a backlog, finds the urgent stories in it and links them first.

The link agent still reaches each of them in its turn, so nothing depends on this but speed.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import attrgetter

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from models.events.types import News, Retraction
from models.news.importance.model import looks_urgent
from streams.clients import Clients
from streams.ingest.decoding import RecordDecoder
from streams.ingest.routing import EventRouter
from streams.kafka.consumer import reader

BACKLOG = 200  # A batch of so many stories means that more are waiting.
MOST_WAITING = 20_000  # Of a larger backlog, only the newest are skimmed.
SLICE = 100
GAP_SECONDS = 0.5  # Between two batches of one backlog.
FRESH_SECONDS = 3600.0  # An older story is being backfilled, and can wait.


class NewsTriage:
    def __init__(self, clients: Clients, decoder: RecordDecoder, router: EventRouter) -> None:
        self._clients, self._decoder, self._router = clients, decoder, router
        self._behind, self._behind_until = asyncio.Event(), 0.0

    @contextmanager
    def linking(self, stories: int) -> Iterator[None]:
        """Wraps the link agent's work on each batch."""
        if stories >= BACKLOG:
            self._behind_until = math.inf
            self._behind.set()
        yield
        self._behind_until = min(self._behind_until, time.monotonic() + GAP_SECONDS)

    async def run(self, linked: Callable[[], Mapping[TopicPartition, int]]) -> None:
        """`linked` gives, for each of this worker's partitions, an offset that the link agent has reached."""
        clients, topic = self._clients, self._clients.cluster.topic("news")
        while True:
            await self._behind.wait()
            self._behind.clear()
            starts = {partition: offset for partition, offset in linked().items() if partition.topic == topic}
            if starts and time.monotonic() < self._behind_until:
                async with reader(clients.cluster, clients.kafka, fetch_max_wait_ms=50) as consumer:
                    consumer.assign(list(starts))
                    ends = await clients.kafka.retry(
                        lambda: consumer.end_offsets(list(consumer.assignment()))
                    )
                    for partition, offset in starts.items():
                        consumer.seek(partition, max(offset, ends[partition] - MOST_WAITING // len(starts)))
                    await self._skim(consumer)

    async def _skim(self, consumer: AIOKafkaConsumer) -> None:
        """Newest first across all partitions, since a story that has just broken is at the end of one."""
        waiting: list[ConsumerRecord] = []
        while time.monotonic() < self._behind_until:
            if fetched := await consumer.getmany(timeout_ms=0 if waiting else 100):
                waiting = sorted(chain(waiting, *fetched.values()), key=attrgetter("timestamp"))
                del waiting[:-MOST_WAITING]
            await self._forward_urgent([waiting.pop() for _ in range(min(SLICE, len(waiting)))])
            await asyncio.sleep(0)

    async def _forward_urgent(self, records: Sequence[ConsumerRecord]) -> None:
        await self._clients.schemas.fetch_for(records)
        events, fresh = self._decoder.decode(records, "")[0], time.time() - FRESH_SECONDS
        await self._router.rules([event for event in events if isinstance(event, Retraction)])
        stories = (event for event in events if isinstance(event, News) and event.published_at > fresh)
        await self._router.articles(list(filter(looks_urgent, stories)))
