"""`tickerfeed batch`."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.events.types import Activity


def batch() -> None:
    """Run the batch worker: archive the topics, and train on the nightly schedule."""
    from batch.archive.archive import Archive
    from batch.archive.archiver import Archiver
    from batch.archive.backfill import unarchived
    from batch.archive.reader import TopicReader
    from batch.audit.reader import AuditReader
    from batch.metrics import Metrics
    from batch.training.scheduler import Scheduler
    from batch.worker import run_worker
    from models.storage.errors import retry_in_outage
    from streams.schema_registry.frames import FrameReader
    from tickerfeed.audit_trail import audit_archive
    from tickerfeed.commands.worker import worker_config
    from tickerfeed.settings import load_settings

    settings, metrics = load_settings(), Metrics()

    def read_inputs() -> "Iterator[list[Activity]]":
        from tickerfeed.input_history import read_input_activity  # Slow to import, and seldom needed.

        return read_input_activity(settings, worker_config(settings))

    archive = retry_in_outage(lambda: Archive(settings.home / "archive"))
    archiver = partial(Archiver, flush_seconds=settings.batch.flush_seconds)
    archivers = [
        archiver(
            archive,
            partial(TopicReader, settings.cluster),
            metrics.archive,
            flush_events=50_000,
            keep_days=settings.batch.archive_days,
            find_missing=lambda: unarchived(archive, read_inputs()),
        )
    ]
    # A trail that is no longer added to is still erased from, and still expires.
    if settings.audit.enabled or retry_in_outage(settings.audit_folder.exists):
        as_json = FrameReader(settings.schema_registry).as_json
        reader = partial(
            AuditReader, settings.cluster, erasures_only=not settings.audit.enabled, as_json=as_json
        )
        trail, days = retry_in_outage(lambda: audit_archive(settings)), settings.audit.days
        archivers.append(archiver(trail, reader, metrics.audit, flush_events=20_000, keep_days=days))
    # -P keeps a folder named `models` or `batch` in the working directory from shadowing ours.
    train = [sys.executable, "-P", "-m", "tickerfeed", "train"]
    scheduler = Scheduler(train, settings.registry, settings.batch, settings.market_time_zone, metrics)
    run_worker(archivers, scheduler, metrics, settings.batch_http)
