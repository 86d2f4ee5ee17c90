"""Copies topics to an archive until it is stopped, and waits out any outage."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from threading import Event
from typing import Any, Protocol

from kafka.errors import KafkaError
from polars.exceptions import PolarsError

from batch.archive.archive import Offsets
from batch.archive.gaps import add_gaps, read_gaps
from batch.archive.reader import TopicReader
from batch.metrics import ArchiveMetrics
from models.gaps import Gap
from models.storage.location import Location, is_remote
from models.storage.reading import folder_entries
from models.storage.writing import mark

log = logging.getLogger(__name__)

CHECK_SECONDS = 10  # Between looks at the lag and for topics that were made again.
RETRY_SECONDS = 2
REMOTE_TIDY_FLUSHES = 30  # On S3, where listing the tables is charged for, tidying waits for so many.


class RowStore(Protocol):
    """The archive of events, or the audit trail."""

    folder: Location

    def offsets(self) -> Offsets: ...
    def append(self, events: Sequence[Any], offsets: Offsets) -> None: ...
    def maintain(self, keep_days: float) -> None: ...
    def size(self) -> int: ...


class Archiver:
    def __init__(
        self,
        archive: RowStore,
        open_reader: Callable[[Offsets], TopicReader],
        metrics: ArchiveMetrics,
        *,
        flush_seconds: float,
        flush_events: int,
        keep_days: float,
        find_missing: Callable[[], Iterable[Sequence[Any]]] = tuple,
    ) -> None:
        """`find_missing` gives the events that the archive lacks after a gap in users' activity."""
        self.ready = Event()  # Set while the archive keeps up with the topics.
        self._archive, self._open_reader, self._metrics = archive, open_reader, metrics
        self._flush_seconds, self._flush_events, self._keep_days = flush_seconds, flush_events, keep_days
        self._find_missing = find_missing
        self._backfill_due = archive.folder / "backfill-due"  # A file, so that it outlasts a restart.
        self._maintain_at = 0.0
        self._seen: set[str] = set()  # Names that must still be in the folder, unless somebody deleted them.

    def run(self, stop: Event) -> None:
        while not stop.is_set():
            try:
                self._reset_if_deleted()
                with closing(self._open_reader(self._archive.offsets())) as reader:
                    self._note_gaps(reader.gaps)
                    if reader.gaps:
                        self._archive.append([], reader.offsets())  # So that they are reported once.
                        reader.gaps.clear()
                    self._follow(reader, stop)
            except (KafkaError, OSError, PolarsError) as error:
                # Whatever was read and not written is read again, from the archive's offsets.
                self.ready.clear()
                self._metrics.errors.inc()
                log.warning("archiving is held up, and will be tried again: %s", error)
                stop.wait(RETRY_SECONDS)

    def _follow(self, reader: TopicReader, stop: Event) -> None:
        check_at = time.monotonic() + CHECK_SECONDS
        while not stop.is_set():
            self._metrics.lag.set(lag := reader.lag())
            copied = self._copy(reader, stop, wait=bool(lag) or self.ready.is_set())
            if copied or time.monotonic() >= self._maintain_at:
                self._require_intact()
            self._maintain()
            self._metrics.last_success.set_to_current_time()
            if lag <= copied and self._backfill_due.is_file():
                self._backfill(reader, stop)
            if lag <= copied and not self.ready.is_set():
                self.ready.set()
                log.info("%s is up to date", self._archive.folder)
            if time.monotonic() > check_at:
                check_at = time.monotonic() + CHECK_SECONDS
                if reader.outdated():
                    return

    def _copy(self, reader: TopicReader, stop: Event, *, wait: bool) -> int:
        """Gather one flush of events and write it. Returns how many there were."""
        before, deadline = reader.offsets(), time.monotonic() + self._flush_seconds * wait
        events = reader.poll(0)
        while len(events) < self._flush_events and time.monotonic() < deadline and not stop.is_set():
            events += reader.poll(0.25)
        if reader.gaps:
            self._note_gaps(reader.gaps)
            reader.gaps.clear()
        if (after := reader.offsets()) != before:
            self._require_intact()
            self._archive.append(events, after)
        for counts, metric in (
            (reader.read, self._metrics.records),
            (reader.skipped, self._metrics.skipped),
        ):
            for topic, count in counts.items():
                metric.labels(topic).inc(count)
            counts.clear()
        return len(events)

    def _backfill(self, reader: TopicReader, stop: Event) -> None:
        """Only once the archive has caught up, so that what `activity` still holds is not taken twice."""
        found = 0
        for events in self._find_missing():
            if stop.is_set():
                return
            self._require_intact()
            self._archive.append(events, reader.offsets())
            found += len(events)
        self._backfill_due.unlink()
        log.info("took %d missing events from the input topics", found)

    def _require_intact(self) -> None:
        """Writing on would leave offsets that claim the deleted rows were archived."""
        files, folders = folder_entries(self._archive.folder)
        if self._seen - files - folders:
            raise OSError(f"{self._archive.folder} has been deleted, or a table in it has")
        # The audit trail is in the archive's folder, and has an archiver of its own.
        self._seen |= folders - {"audit"}

    def _reset_if_deleted(self) -> None:
        """Has the topics read again from their start. Rows that are still there count once."""
        folder = self._archive.folder
        if self._seen.difference(*folder_entries(folder)):
            text = f"files were deleted from {folder}, and it was refilled with what the topics still held"
            self._archive.append([], {})
            self._note_gaps([Gap(time.time(), "archive", text)])
        # A write makes the other files again, so only this one shows a deletion that came just before it.
        mark(marker := folder / ".archiver")
        self._seen = {marker.name}
        self._require_intact()

    def _note_gaps(self, gaps: list[Gap]) -> None:
        for gap in gaps:
            log.error("%s", gap.text)
        if gaps:
            add_gaps(self._archive.folder, gaps)
        if any(gap.topic in ("activity", "overflow") for gap in gaps):
            mark(self._backfill_due)
        self._metrics.last_gap.set(max((gap.at for gap in read_gaps(self._archive.folder)), default=0))

    def _maintain(self) -> None:
        """Takes at most a tenth of the time, so in a large archive several erasures share one pass."""
        if (start := time.monotonic()) >= self._maintain_at:
            self._archive.maintain(self._keep_days)
            self._metrics.bytes.set(self._archive.size())
            least = REMOTE_TIDY_FLUSHES * self._flush_seconds if is_remote(self._archive.folder) else 0
            self._maintain_at = start + max(least, 10 * (time.monotonic() - start))
