"""Copies the internal topics to the archive until it is stopped, and waits out any outage."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from threading import Event

from kafka.errors import KafkaError
from polars.exceptions import PolarsError

from batch.archive.archive import Archive
from batch.archive.backfill import unarchived
from batch.archive.gaps import add_gaps, read_gaps
from batch.archive.reader import KafkaAccess, TopicReader
from batch.metrics import Metrics
from batch.settings import BatchSettings
from models.events.types import Activity
from models.gaps import Gap

log = logging.getLogger(__name__)

FLUSH_EVENTS = 50_000
CHECK_SECONDS = 10  # Between looks at the lag and for topics that were made again.
RETRY_SECONDS = 2


class Archiver:
    def __init__(
        self,
        archive: Archive,
        cluster: KafkaAccess,
        settings: BatchSettings,
        metrics: Metrics,
        read_inputs: Callable[[], Iterable[Sequence[Activity]]],
    ) -> None:
        self.ready = Event()  # Set while the archive keeps up with the topics.
        self._archive = archive
        self._cluster = cluster
        self._settings = settings
        self._metrics = metrics
        self._read_inputs = read_inputs
        self._backfill_due = archive.folder / "backfill-due"  # A file, so that it outlasts a restart.
        self._tidy_at = 0.0
        self._seen: set[Path] = set()  # What must still be there, unless somebody has deleted it.

    def run(self, stop: Event) -> None:
        while not stop.is_set():
            try:
                self._reset_if_deleted()
                with closing(TopicReader(self._cluster, self._archive.offsets())) as reader:
                    self._note_gaps(reader.gaps)
                    if reader.gaps:
                        self._archive.append([], reader.offsets())  # So that they are reported once.
                    self._follow(reader, stop)
            except (KafkaError, OSError, PolarsError) as error:
                # Whatever was read and not written is read again, from the archive's offsets.
                self.ready.clear()
                self._metrics.archive_errors.inc()
                log.warning("archiving is held up, and will be tried again: %s", error)
                stop.wait(RETRY_SECONDS)

    def _follow(self, reader: TopicReader, stop: Event) -> None:
        check_at = time.monotonic() + CHECK_SECONDS
        while not stop.is_set():
            self._metrics.archive_lag.set(lag := reader.lag())
            copied = self._copy(reader, stop, wait=bool(lag) or self.ready.is_set())
            self._require_intact()
            self._tidy()
            self._metrics.archive_last_success.set_to_current_time()
            if lag <= copied and self._backfill_due.exists():
                self._backfill(reader, stop)
            if lag <= copied and not self.ready.is_set():
                self.ready.set()
                log.info("ready")
            if time.monotonic() > check_at:
                check_at = time.monotonic() + CHECK_SECONDS
                if reader.outdated():
                    return

    def _copy(self, reader: TopicReader, stop: Event, *, wait: bool) -> int:
        """Gather one flush of events and write it. Returns how many there were."""
        before, deadline = reader.offsets(), time.monotonic() + self._settings.flush_seconds * wait
        events = reader.poll(0)
        while len(events) < FLUSH_EVENTS and time.monotonic() < deadline and not stop.is_set():
            events += reader.poll(0.25)
        if (after := reader.offsets()) != before:
            self._require_intact()
            self._archive.append(events, after)
        for counts, metric in (
            (reader.read, self._metrics.archive_records),
            (reader.skipped, self._metrics.archive_skipped),
        ):
            for topic, count in counts.items():
                metric.labels(topic).inc(count)
            counts.clear()
        return len(events)

    def _backfill(self, reader: TopicReader, stop: Event) -> None:
        """Only once the archive has caught up, so that what `activity` still holds is not taken twice."""
        found = 0
        for events in unarchived(self._archive, self._read_inputs()):
            if stop.is_set():
                return
            self._require_intact()
            self._archive.append(events, reader.offsets())
            found += len(events)
        self._backfill_due.unlink()
        log.info("took %d missing events from the input topics", found)

    def _require_intact(self) -> None:
        """Writing on would leave offsets that claim the deleted rows were archived."""
        if not all(path.exists() for path in self._seen):
            raise OSError(f"{self._archive.folder} has been deleted, or a table in it has")
        self._seen |= {path for path in self._archive.folder.iterdir() if path.is_dir()}

    def _reset_if_deleted(self) -> None:
        """Has the topics read again from their start. Rows that are still there count once."""
        folder = self._archive.folder
        if not all(path.exists() for path in self._seen):
            text = f"files were deleted from {folder}, and it was refilled with what the topics still held"
            self._archive.append([], {})
            self._note_gaps([Gap(time.time(), "archive", text)])
        folder.mkdir(parents=True, exist_ok=True)
        # A write makes the other files again, so only this one shows a deletion that came just before it.
        (marker := folder / ".archiver").touch()
        self._seen = {marker}
        self._require_intact()

    def _note_gaps(self, gaps: list[Gap]) -> None:
        for gap in gaps:
            log.error("%s", gap.text)
        if gaps:
            add_gaps(self._archive.folder, gaps)
        if any(gap.topic in ("activity", "overflow") for gap in gaps):
            self._backfill_due.touch()
        self._metrics.archive_last_gap.set(
            max((gap.at for gap in read_gaps(self._archive.folder)), default=0)
        )

    def _tidy(self) -> None:
        """Takes at most a tenth of the time, so in a large archive several erasures share one pass."""
        if (start := time.monotonic()) >= self._tidy_at:
            self._archive.tidy(self._settings.archive_days)
            self._metrics.archive_bytes.set(self._archive.size())
            self._tidy_at = start + 10 * (time.monotonic() - start)
