import errno
import sys
import time
from datetime import datetime
from threading import Event

import pytest

from batch.metrics import Metrics
from batch.settings import BatchSettings
from batch.training.schedule import next_run
from batch.training.scheduler import RETRY_SECONDS, Scheduler
from models.registry.manifest import Manifest
from models.registry.registry import Registry


@pytest.mark.parametrize(
    ("schedule", "zone", "after", "due"),
    [
        ("0 2 * * *", "Asia/Shanghai", "2026-03-02T10:00+08:00", "2026-03-03T02:00+08:00"),
        ("0 2 * * *", "Asia/Shanghai", "2026-03-03T02:00+08:00", "2026-03-04T02:00+08:00"),
        ("0 17 * * 1-5", "America/New_York", "2026-03-06T18:00-05:00", "2026-03-09T17:00-04:00"),
        # Summer time skips 02:30, and then repeats 01:30.
        ("30 2 * * *", "America/New_York", "2026-03-07T12:00-05:00", "2026-03-08T03:30-04:00"),
        ("30 2 * * *", "America/New_York", "2026-03-08T03:40-04:00", "2026-03-09T02:30-04:00"),
        ("30 1 * * *", "America/New_York", "2026-10-31T12:00-04:00", "2026-11-01T01:30-04:00"),
        ("30 1 * * *", "America/New_York", "2026-11-01T01:10-05:00", "2026-11-02T01:30-05:00"),
    ],
)
def test_the_schedule_follows_the_markets_clock(schedule, zone, after, due):
    after, due = (datetime.fromisoformat(text).timestamp() for text in (after, due))
    assert next_run(schedule, zone, after) == due


@pytest.mark.parametrize("schedule", ["nightly", "0 2 30 2 *"])
def test_a_schedule_that_never_comes_is_refused(schedule):
    with pytest.raises(ValueError, match="cron"):
        BatchSettings(schedule=schedule)


@pytest.fixture
def overdue(tmp_path, monkeypatch):
    """Makes a scheduler that runs some Python, and whose last run was refused two years ago."""
    registry, then = Registry(tmp_path), time.time() - 730 * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        registry.refuse(Manifest(failed_check="master"))

    def make(code, **settings):
        metrics, yearly = Metrics(), BatchSettings(schedule="0 2 1 7 *", **settings)
        scheduler = Scheduler([sys.executable, "-c", code], registry, yearly, "UTC", metrics)
        return scheduler, lambda name, **labels: metrics.registry.get_sample_value(
            f"tickerfeed_{name}", labels
        )

    return make


def test_a_failed_run_is_tried_again_later(overdue):
    scheduler, metric = overdue("raise SystemExit(1)")
    assert scheduler.due() < time.time()
    assert (metric("gate_refused", check="master"), metric("gate_refused", check="scores")) == (1, 0)
    scheduler.train(Event())
    assert metric("training_runs_total", outcome="failed") == 1
    assert time.time() < scheduler.due() <= time.time() + RETRY_SECONDS


def test_a_run_that_hangs_is_stopped(overdue):
    scheduler, metric = overdue("import time; time.sleep(600)", training_hours=1e-5)
    scheduler.train(Event())
    assert (metric("training_runs_total", outcome="failed"), metric("training_running")) == (1, 0)


def test_a_model_folder_that_cannot_be_read_holds_up_the_schedule_and_ends_nothing(overdue, monkeypatch):
    (scheduler, metric), stop, archived = overdue("pass"), Event(), Event()
    manifests, failures = Registry.manifests, [OSError(errno.ESTALE, "Stale file handle")]

    def stale_once(registry):
        if failures:
            raise failures.pop()
        stop.set()
        return manifests(registry)

    monkeypatch.setattr(Registry, "manifests", stale_once)
    monkeypatch.setattr("batch.training.scheduler.REMOTE_POLL_SECONDS", 0)
    scheduler.run(stop, archived)
    assert metric("gate_refused", check="master") == 1
