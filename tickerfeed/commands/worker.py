"""`tickerfeed worker`."""

import os
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streams.clients import WorkerConfig
    from tickerfeed.settings import Settings


def worker() -> None:
    """Run a Faust worker: events in, feeds and alerts out. Start more to share the load."""
    # A worker is one core's work. Set before torch starts its pools.
    for pool in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[pool] = "1"

    from models.precompiled import use_precompiled

    use_precompiled()

    from streams.process import run_worker
    from tickerfeed.settings import load_settings

    run_worker(worker_config(load_settings()))


def worker_config(settings: "Settings") -> "WorkerConfig":
    from batch.archive.stored import open_archive
    from models.experiments.assignment import Experiments
    from streams.clients import WorkerConfig
    from tickerfeed.history import ArchivedHistory
    from tickerfeed.reports import StoredReports

    return WorkerConfig(
        cluster=settings.cluster,
        redis_url=settings.redis,
        http=settings.http,
        token=settings.token.get_secret_value() if settings.token else None,
        models=settings.registry.folder,
        open_archive=partial(open_archive, settings.home),
        history=ArchivedHistory(settings),
        reports=StoredReports(settings),
        market_time_zone=settings.market_time_zone,
        events=settings.events,
        feed=settings.feed,
        experiments=Experiments(settings.experiments),
        alerts=settings.alerts,
        worker=settings.worker,
        schema_registry=settings.schema_registry,
        audited=settings.audit.enabled,
    )
