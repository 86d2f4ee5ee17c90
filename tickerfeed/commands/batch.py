"""`tickerfeed batch`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.events.types import Activity


def batch() -> None:
    """Run the batch worker: archive the topics, and train on the nightly schedule."""
    from batch.archive.archive import Archive
    from batch.archive.archiver import Archiver
    from batch.metrics import Metrics
    from batch.training.scheduler import Scheduler
    from batch.worker import run_worker
    from tickerfeed.settings import load_settings

    settings, metrics = load_settings(), Metrics()

    def read_inputs() -> "Iterator[list[Activity]]":
        from tickerfeed.input_history import read_input_activity  # Slow to import, and seldom needed.

        return read_input_activity(settings)

    archive = Archive(settings.home / "archive")
    archiver = Archiver(archive, settings.cluster, settings.batch, metrics, read_inputs)
    # -P keeps a folder named `models` or `batch` in the working directory from shadowing ours.
    train = [sys.executable, "-P", "-m", "tickerfeed", "train"]
    scheduler = Scheduler(train, settings.registry, settings.batch, settings.market_time_zone, metrics)
    run_worker(archiver, scheduler, metrics, settings.batch_http)
