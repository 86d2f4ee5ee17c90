"""Sends the lines of event files to the input topics."""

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
from models.events.files import FILE_NAMES, read_lines
from models.events.kinds import NEWS
from models.events.settings import EventSettings
from streams.kafka.cluster import Cluster
from streams.kafka.topics import MAX_INPUT_BYTES

BATCH_BYTES = 256 << 10

log = logging.getLogger(__name__)


def publish_folder(cluster: Cluster, folder: Path, settings: EventSettings) -> dict[str, int]:
    """Sends each line as it is, for the workers to judge. Returns how many of each kind Kafka confirmed."""
    files = {role: path for role, name in FILE_NAMES.items() if (path := folder / name).is_file()}
    if not files:
        raise InputError(f"{folder}: not a folder with any of {', '.join(FILE_NAMES.values())}")
    # Every file is read through first: a fault found halfway would leave no safe way to run it again.
    counts = {role: sum(1 for _ in read_lines(path)) for role, path in files.items()}
    cluster.ensure_topics()
    asyncio.run(_send_files(cluster, files, Decoder(settings)))
    return counts


async def _send_files(cluster: Cluster, files: dict[str, Path], decoder: Decoder) -> None:
    options = {"enable_idempotence": True, "max_batch_size": BATCH_BYTES, "max_request_size": MAX_INPUT_BYTES}
    async with AIOKafkaProducer(**cluster.aiokafka_options(), **options) as producer:
        for role, path in files.items():
            await _send_lines(producer, cluster.topic(role), _stamped(path, role, decoder))
            log.info("Sent %s to %s", path, cluster.topic(role))


def _stamped(path: Path, role: str, decoder: Decoder) -> Iterator[tuple[bytes, int]]:
    """Of two versions of a story the later timestamp wins, so no two of them share one."""
    last: dict[str, int] = {}
    for _, line in read_lines(path):
        stamp = int(time.time() * 1000)
        if role == NEWS.name:
            with suppress(InputError):  # The workers make it a dead letter.
                story = decoder.news(line, "", 0).id
                stamp = last[story] = max(stamp, last.get(story, 0) + 1)
        yield line, stamp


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
