"""Sends the records of event files to the input topics."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from aiokafka import AIOKafkaProducer

from models.errors import InputError
from models.events.decode import Decoder
from models.events.event_file import EXPECTED_NAMES, EventFile, event_files
from models.events.kinds import NEWS
from models.events.records import MAX_RECORD_BYTES
from models.events.settings import EventSettings
from streams.kafka.cluster import Cluster
from streams.kafka.topics import MAX_INPUT_BYTES

BATCH_BYTES = 256 << 10

log = logging.getLogger(__name__)


def publish_folder(
    cluster: Cluster, folder: Path, settings: EventSettings, user: str | None = None
) -> dict[str, int]:
    """Sends each record for the workers to judge. Returns how many of each kind Kafka confirmed.

    `folder` may be one file. `user` is the owner of the trades and positions in tables.
    """
    files = event_files(folder, settings, user)
    if not files:
        raise InputError(f"{folder}: not a folder with any of {EXPECTED_NAMES}")
    return publish_files(cluster, files, settings)


def publish_files(cluster: Cluster, files: list[EventFile], settings: EventSettings) -> dict[str, int]:
    # Every file is read through first: a fault found halfway would leave no safe way to run it again.
    counts = {file.kind.name: sum(1 for _ in file) for file in files}
    cluster.ensure_topics()
    asyncio.run(_send_files(cluster, files, Decoder(settings)))
    return counts


async def _send_files(cluster: Cluster, files: list[EventFile], decoder: Decoder) -> None:
    options = {"enable_idempotence": True, "max_batch_size": BATCH_BYTES, "max_request_size": MAX_INPUT_BYTES}
    async with AIOKafkaProducer(**cluster.aiokafka_options(), **options) as producer:
        for file in files:
            file.log_notes()
            await _send_lines(producer, cluster.topic(file.kind.name), _stamped(file, decoder))
            log.info("Sent %s to %s", file.path, cluster.topic(file.kind.name))


def _stamped(file: EventFile, decoder: Decoder) -> Iterator[tuple[bytes, int]]:
    """Of two versions of a story the later timestamp wins, so no two of them share one."""
    last: dict[str, int] = {}
    decode = decoder.of(file.kind)
    for _, line in file:
        stamp = int(time.time() * 1000)
        if file.kind is NEWS:
            with suppress(InputError):  # The workers make it a dead letter.
                stories = [story.id for story in decode(line, "", 0)]
                stamp = max([stamp, *(last.get(story, 0) + 1 for story in stories)])
                last |= dict.fromkeys(stories, stamp)
        yield line[: MAX_RECORD_BYTES + 1], stamp


async def _send_lines(producer: AIOKafkaProducer, topic: str, lines: Iterator[tuple[bytes, int]]) -> None:
    """Fills whole batches, which costs a fraction of sending record by record."""
    partitions = cycle(sorted(await producer.partitions_for(topic)))
    sends: deque[asyncio.Future[object]] = deque()
    batch = producer.create_batch()
    for line, timestamp in lines:
        if batch.append(key=None, value=line, timestamp=timestamp) is None:
            sends.append(await producer.send_batch(batch, topic, partition=next(partitions)))
            batch = producer.create_batch()
            batch.append(key=None, value=line, timestamp=timestamp)
            while sends and sends[0].done():
                sends.popleft().result()
    if batch.record_count():
        sends.append(await producer.send_batch(batch, topic, partition=next(partitions)))
    await asyncio.gather(*sends)
