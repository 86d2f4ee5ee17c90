"""Polls each source on a schedule of its own, so that none waits for another."""

import asyncio
import logging
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import aiohttp
from xxhash import xxh3_64_hexdigest

from models.events.expressions import Document
from models.events.kinds import NEWS
from models.events.mapping import mapped_record
from models.events.records import MAX_RECORD_BYTES
from models.events.settings import EventSettings
from streams.kafka.cluster import Cluster
from streams.kafka.producer import BatchProducer
from streams.polling.download import SourceFailed, download, session_for
from streams.polling.progress import SourceProgress
from streams.polling.settings import IngestSettings, NewsSource
from streams.polling.stories import PageReader
from streams.runtime.outages import Dependency, kafka_is_down

log = logging.getLogger(__name__)

LONGEST_BACKOFF = 900.0
LONGEST_WAIT_ASKED = 86400.0


def pause_after(failures: int, every_seconds: float, asked: float = 0.0) -> float:
    """It doubles with each failure in a row. A server's Retry-After may make it longer."""
    backoff = min(every_seconds * 2 ** min(failures, 20), max(every_seconds, LONGEST_BACKOFF))
    return max(backoff * random.uniform(1, 1.1), min(asked, LONGEST_WAIT_ASKED))


class NewsPoller:
    """`folder` keeps each source's progress."""

    def __init__(
        self, cluster: Cluster, settings: IngestSettings, events: EventSettings, folder: Path
    ) -> None:
        self._cluster, self._settings, self._events, self._folder = cluster, settings, events, folder
        self._producer = BatchProducer(cluster, Dependency("kafka", kafka_is_down))
        self._sending = asyncio.Lock()
        self.sent = 0

    async def run(self, *, once: bool) -> int:
        """Until SIGINT or SIGTERM, or each source `once`. Returns how many sources had failed by then."""
        sources = enumerate(self._settings.sources, start=1)
        following = asyncio.gather(*(self._follow(source, number, once) for number, source in sources))
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, following.cancel)
        try:
            return sum(await following)
        except asyncio.CancelledError:
            return 0
        finally:
            with suppress(TimeoutError):  # What Kafka has not confirmed is sent again at the next start.
                await asyncio.wait_for(self._producer.close(), 5)

    async def _follow(self, source: NewsSource, number: int, once: bool) -> bool:
        name = f"source {number} ({source.name or source.host})"
        # Another cluster or topic has none of what this one was sent.
        identity = repr((source.url, source.paths, self._cluster.servers, self._cluster.topic(NEWS.name)))
        path = self._folder / f"{xxh3_64_hexdigest(identity.encode())}.json"
        reader, progress, failures = PageReader(source, self._events), SourceProgress.load(path), 0
        async with session_for(source, self._settings) as session:
            while True:
                failure, stories, next_progress = await self._poll(session, source, reader, progress)
                if stories:
                    await self._send(stories, name)
                if next_progress != progress:
                    progress = next_progress
                    await asyncio.to_thread(progress.save, path)
                    if reader.problems:
                        log.warning(
                            "%s: left out %d items: %s", name, len(reader.problems), reader.problems[0]
                        )
                if failures and not failure:
                    log.info("%s is back", name)
                failures = failures + 1 if failure else 0
                every = source.every_seconds or self._settings.every_seconds
                pause = pause_after(failures, every, failure.retry_after if failure else 0)
                if failure:
                    log.warning("%s: %s%s", name, failure, "" if once else f"; next try in {pause:.0f} s")
                if once:
                    return bool(failure)
                await asyncio.sleep(pause)

    async def _poll(
        self, session: aiohttp.ClientSession, source: NewsSource, reader: PageReader, progress: SourceProgress
    ) -> tuple[SourceFailed | None, list[Document], SourceProgress]:
        try:
            page = await download(
                session, source, progress.conditions, int(self._settings.max_megabytes * 1e6)
            )
            if page is None:
                return None, [], progress
            stories = await asyncio.to_thread(reader.stories, page)
            return None, *progress.after(stories, page.conditions, time.time())
        except SourceFailed as failure:
            return failure, [], progress
        except Exception as error:  # Whatever a page does to a parser, the other sources go on.
            return SourceFailed(f"the page cannot be read ({type(error).__name__})"), [], progress

    async def _send(self, stories: list[Document], name: str) -> None:
        # A record that is too large must reach the workers, which make it a dead letter.
        records = [mapped_record(story)[: MAX_RECORD_BYTES + 1] for story in stories]
        async with self._sending:
            await self._producer.send(NEWS.name, [story["id"].encode() for story in stories], records)
        self.sent += len(stories)
        log.info("%s: sent %d %s", name, len(stories), "story" if len(stories) == 1 else "stories")
