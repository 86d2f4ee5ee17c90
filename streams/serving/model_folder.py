"""A worker's access to the model registry, which is often S3 or a network mount, and so can stall.

Every read is in a thread of its own, so the worker goes on serving the model that it has in memory.
"""

import asyncio
import logging
import time
from collections.abc import Callable

from models.errors import InputError
from models.experiments.assignment import Experiments
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.registry.registry import Registry
from streams.runtime import metrics
from streams.runtime.tasks import start_thread
from streams.serving.warmup import warmed

log = logging.getLogger(__name__)

STALL_SECONDS = 10.0
LOAD_LIMIT_SECONDS = 300.0  # After this a load is given up, so that it cannot hold up a later model.


class ModelFolder:
    def __init__(self, registry: Registry, settings: FeedSettings, experiments: Experiments) -> None:
        self.published_at = time.time()  # Of the model that was loaded last.
        self._registry, self._settings, self._experiments = registry, settings, experiments
        self._had_model = False
        self._fault: str | None = None
        metrics.MODEL_FOLDER_READABLE.set(1)

    async def live_version(self) -> str | None:
        """None if there is no model, or the folder cannot be read. Waits as long as the folder does."""
        listing = asyncio.wrap_future(start_thread(self._registry.live_version))
        if not (await asyncio.wait([listing], timeout=STALL_SECONDS))[0]:
            self._report(f"has not answered for {STALL_SECONDS:g} s")
        try:
            version = await listing
        except OSError as error:
            self._report(f"cannot be read ({error})")
            return None
        self._report("has no model any more" if self._had_model and version is None else None)
        return version

    async def load_live(self) -> Model:
        return await self._load(self._registry.live, lambda: None)

    async def load(self, version: str, pause: Callable[[], None]) -> Model:
        """`pause` is called in the loading thread, between its steps."""
        try:
            async with asyncio.timeout(LOAD_LIMIT_SECONDS):
                return await self._load(lambda: self._registry.load(version, pause), pause)
        except TimeoutError:
            raise InputError(f"{self._registry.folder} did not give it in {LOAD_LIMIT_SECONDS:g} s") from None

    async def _load(self, read: Callable[[], Model], pause: Callable[[], None]) -> Model:
        def load() -> tuple[Model, float]:
            model = read()
            published_at = self._registry.manifest(model.version).created_at
            pause()
            warmed(model, self._settings, self._experiments)
            pause()
            return model, published_at

        model, self.published_at = await asyncio.wrap_future(start_thread(load))
        self._had_model = True
        return model

    def _report(self, fault: str | None) -> None:
        if fault and not self._fault:
            log.error(
                "%s %s, so no new model can be served: check its mount or server",
                self._registry.folder,
                fault,
            )
        elif self._fault and not fault:
            log.info("%s is back", self._registry.folder)
        self._fault = fault
        metrics.MODEL_FOLDER_READABLE.set(not fault)
