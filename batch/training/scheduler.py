"""Runs the nightly job on schedule, in a child process: archiving goes on, and its memory is returned."""

import logging
import subprocess
import time
from collections.abc import Sequence
from threading import Event

from batch.metrics import Metrics
from batch.settings import BatchSettings
from batch.training.schedule import next_run
from models.registry.registry import Registry
from models.storage.location import is_remote

log = logging.getLogger(__name__)

OUTCOMES = {0: "promoted", 3: "refused"}  # By exit code.
REMOTE_POLL_SECONDS = 60
RETRY_SECONDS = 15 * 60
CATCH_UP_SECONDS = 10 * 60  # How long a run waits for the archive before it goes ahead with what is there.


class Scheduler:
    def __init__(
        self, command: Sequence[str], registry: Registry, settings: BatchSettings, zone: str, metrics: Metrics
    ) -> None:
        self._command = command
        self._registry = registry
        self._settings = settings
        self._zone = zone
        self._metrics = metrics
        self._started = time.time()
        self._not_before = 0.0
        self._failures = 0

    def run(self, stop: Event, archived: Event) -> None:
        pause = 1
        while not stop.wait(pause):
            pause = REMOTE_POLL_SECONDS if is_remote(self._registry.folder) else 1
            try:
                due = self.due()
            except OSError as error:  # A stale mount, or S3. Archiving must go on.
                log.warning("the schedule is held up: %s", error)
                pause = REMOTE_POLL_SECONDS
                continue
            self._metrics.training_next.set(due)
            if time.time() >= (due if archived.is_set() else max(due, self._started) + CATCH_UP_SECONDS):
                self.train(stop)

    def due(self) -> float:
        """Counted from the registry's newest entry, so a run that was missed while down is due at once."""
        manifests = self._registry.manifests()
        self._metrics.show_gate(manifests)
        last = manifests[-1].created_at if manifests else self._started
        return max(next_run(self._settings.schedule, self._zone, last), self._not_before)

    def train(self, stop: Event) -> None:
        log.info("starting the scheduled training")
        start = time.time()
        with self._metrics.training_running.track_inprogress():
            code = self._run_child(stop, deadline=start + self._settings.training_hours * 3600)
        if stop.is_set():
            return
        outcome = OUTCOMES.get(code, "failed")
        self._metrics.training_runs.labels(outcome).inc()
        self._metrics.training_seconds.set(time.time() - start)
        self._failures = self._failures + 1 if outcome == "failed" else 0
        if self._failures:
            retry = time.time() + RETRY_SECONDS * 2 ** min(self._failures - 1, 10)
            self._not_before = min(retry, next_run(self._settings.schedule, self._zone, time.time()))
            log.error("the scheduled training failed with exit code %d, and will be tried again", code)

    def _run_child(self, stop: Event, deadline: float) -> int:
        with subprocess.Popen(self._command, stdin=subprocess.DEVNULL) as child:
            while child.poll() is None and time.time() < deadline and not stop.wait(0.2):
                pass
            # Killing is safe at any moment, as a model is published whole or not at all.
            child.kill()
        return child.returncode
