"""Hot swap: the next model's engine is filled in the background, and takes over between two batches.

It inherits the window with its links. If its linker is another, it then relinks the window, newest first.
The flip waits a few seconds for that, and the rest is done while the new model serves.
"""

import asyncio
import gc
import logging
import time
from collections.abc import Sequence

from models.engine import Engine, Relinked
from models.errors import InputError
from models.events.types import Article
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.registry.registry import Registry
from models.storage.errors import StorageUnavailable
from models.storage.location import is_remote
from streams.runtime import metrics
from streams.runtime.tasks import BackgroundTasks
from streams.runtime.throttle import BackgroundThrottle
from streams.serving.model_folder import ModelFolder
from streams.serving.state import ServingState

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
REMOTE_POLL_SECONDS = 10.0
RETRY_SECONDS = 5.0  # A model that was refused may have been in the middle of being copied.
LOAD_SECONDS = 3.0  # For this long, loading pauses while events are arriving.
FLIP_SECONDS = 6.0  # From noticing a model, the longest that its flip waits for relinking.
INSTALL_SLICE, CARRY_SLICE = 512, 96  # Articles. While serving, a few milliseconds of work.
LINK_SECONDS = 0.004  # A slice of linking is measured in time, as stories differ a hundredfold in length.
CARRY_SHARE = 0.15
RELINK_SECONDS = 1.0  # New links are put in place this often, as each time empties the window's caches.


class ModelSwapper:
    def __init__(
        self,
        registry: Registry,
        serving: ServingState,
        settings: FeedSettings,
        throttle: BackgroundThrottle,
        tasks: BackgroundTasks,
    ) -> None:
        self._folder = ModelFolder(registry, settings, serving.experiments)
        self._serving, self._settings, self._throttle, self._tasks = serving, settings, throttle, tasks
        self._relinking: asyncio.Task[object] | None = None
        self._refused: str | None = None
        self._poll_seconds = REMOTE_POLL_SECONDS if is_remote(registry.folder) else POLL_SECONDS

    async def first_model(self) -> Model:
        """Waits until there is one."""
        told = False
        while True:
            try:
                return await self._folder.load_live()
            except (InputError, OSError) as error:
                if not told:
                    log.warning("waiting for a model: %s", error)
                told = True
            await asyncio.sleep(RETRY_SECONDS if await self._folder.live_version() else self._poll_seconds)

    async def install(self, model: Model, articles: Sequence[Article]) -> None:
        """Makes `model` the live one, once it has taken in these articles."""
        engine = self._new_engine(model)
        articles = self._serving.versions.resolve(articles, engine.newest, self._settings.window)
        async for part in self._throttle.slices(
            sorted(articles, key=lambda one: one.published_at), INSTALL_SLICE
        ):
            engine.add_articles(part)
        self._activate(engine)

    async def watch(self) -> None:
        retry_at = 0.0
        while True:
            await asyncio.sleep(self._poll_seconds)
            version = await self._folder.live_version()
            if version is None or version == self._serving.engine.model.version:
                continue
            if version != self._refused or time.monotonic() > retry_at:
                began = time.monotonic()
                await self._swap_to(version)
                retry_at = time.monotonic() + min(RETRY_SECONDS + 20 * (time.monotonic() - began), 600)

    async def _swap_to(self, version: str) -> None:
        began, serving = time.monotonic(), self._serving
        pause = self._throttle.pause_for_thread(hurry_at=began + LOAD_SECONDS)
        try:
            model = await self._folder.load(version, pause)
            engine = await asyncio.to_thread(self._new_engine, model)
        except StorageUnavailable as error:
            log.warning("%s will be fetched again: %s", version, error)
            return
        except Exception as error:  # No fault in a new model may stop the one that is serving.
            if version != self._refused:
                current, unexpected = self._serving.engine.model.version, not isinstance(error, InputError)
                log.error("refused %s, still serving %s: %s", version, current, error, exc_info=unexpected)
                metrics.MODELS_REFUSED.inc()
            self._refused = version
            return
        old = serving.engine  # Freeing it stalls the loop, so this name keeps it until after the flip.
        serving.pending_articles = []
        await self._carry_over(engine, engine.inherit(old))
        await asyncio.wait([self._start_relinking(engine)], timeout=began + FLIP_SECONDS - time.monotonic())
        await self._carry_over(engine, serving.pending_articles)
        serving.pending_articles = None
        async with self._throttle.low_priority():
            self._activate(engine)
            metrics.MODEL_SWAPS.inc()
            log.info("the swap took %.1f s", time.monotonic() - began)
        self._start_relinking(engine)  # Again, to include the articles that arrived during the swap.
        async with self._throttle.low_priority():
            del old
            gc.collect()  # A model's caches refer to their owners, and full collections are otherwise rare.

    def _new_engine(self, model: Model) -> Engine:
        return Engine(model, self._settings, self._serving.controls, experiments=self._serving.experiments)

    async def _carry_over(self, engine: Engine, articles: Sequence[Article]) -> None:
        """`articles` may grow meanwhile."""
        async for part in self._throttle.slices(articles, CARRY_SLICE, CARRY_SHARE):
            engine.carry_over(part)

    def _start_relinking(self, engine: Engine) -> asyncio.Task[object]:
        if self._relinking:
            self._relinking.cancel()
        self._relinking = self._tasks.spawn(self._relink(engine))
        return self._relinking

    async def _relink(self, engine: Engine) -> None:
        article_ids, began = engine.linked_by_another(), time.monotonic()
        start, size, linked, due = 0, 1, list[Relinked](), 0.0
        while part := article_ids[start : start + size]:
            async with self._throttle.low_priority():
                clock = time.perf_counter()
                linked += engine.link_again(part)
                fitting = int(size * LINK_SECONDS / (time.perf_counter() - clock))
                start, size = start + size, max(1, min(fitting, 2 * size))
                if start >= len(article_ids) or len(linked) >= INSTALL_SLICE or time.monotonic() >= due:
                    if engine.relink(linked):
                        self._serving.note_withdrawal()
                    linked, due = [], time.monotonic() + RELINK_SECONDS
        if article_ids:
            log.info("relinking %d articles took %.1f s", len(article_ids), time.monotonic() - began)

    def _activate(self, engine: Engine) -> None:
        self._serving.activate(engine)
        version, published = engine.model.version, self._folder.published_at
        metrics.MODEL_INFO.clear()
        metrics.MODEL_INFO.labels(version).set(1)
        metrics.MODEL_AGE.set_function(lambda: time.time() - published)
        log.info("serving model %s", version)
