"""Hot swap: the next model's engine is filled in the background, and takes over between two batches."""

import asyncio
import gc
import logging
import time
from collections.abc import Sequence

from models.engine import Engine
from models.errors import InputError
from models.events.types import Article
from models.ranking.settings import FeedSettings
from models.registry.manifest import MANIFEST, read_manifest
from models.registry.model import Model
from models.registry.registry import Registry
from streams import metrics
from streams.pace import Pace
from streams.serving.live import Live
from streams.serving.warm import warmed

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RETRY_SECONDS = 5.0  # A model that was refused may have been in the middle of being copied.
TURN, RELINK_TURN = 24, 8  # Articles: a few milliseconds of work.
SHARE = 1 / 3


class Swapper:
    def __init__(self, registry: Registry, live: Live, settings: FeedSettings, pace: Pace) -> None:
        self._registry, self._live, self._settings, self._pace = registry, live, settings, pace
        self._refused: str | None = None

    async def first_model(self) -> Model:
        """Waits until there is one."""
        told = False
        while True:
            try:
                return await asyncio.to_thread(lambda: warmed(self._registry.live(), self._settings))
            except InputError as error:
                if not told:
                    log.warning("waiting for a model: %s", error)
                told = True
            await asyncio.sleep(RETRY_SECONDS if self._registry.live_version() else POLL_SECONDS)

    async def install(self, model: Model, articles: Sequence[Article]) -> None:
        """Makes `model` the live one, with these articles and any that arrive meanwhile."""
        live = self._live
        live.handover = sorted(articles, key=lambda article: article.published_at)
        relinking = any(article.linker != model.linker.version for article in articles)
        engine = await asyncio.to_thread(Engine, model, self._settings, live.controls)
        async for turn in self._pace.turns(live.handover, RELINK_TURN if relinking else TURN, SHARE):
            engine.add_articles(turn)
        live.handover = None
        live.flip(engine)
        self._report(model.version)

    async def watch(self) -> None:
        retry_at = 0.0
        while True:
            await asyncio.sleep(POLL_SECONDS)
            version = self._registry.live_version()
            if version is None or version == self._live.engine.model.version:
                continue
            if version != self._refused or time.monotonic() > retry_at:
                began = time.monotonic()
                await self._swap_to(version)
                retry_at = time.monotonic() + RETRY_SECONDS + 20 * (time.monotonic() - began)

    async def _swap_to(self, version: str) -> None:
        began = time.monotonic()
        try:
            model = await asyncio.to_thread(lambda: warmed(self._registry.load(version), self._settings))
        except Exception as error:  # Whatever is wrong with it, the old one works.
            if version != self._refused:
                serving, unexpected = self._live.engine.model.version, not isinstance(error, InputError)
                log.error("refused %s, still serving %s: %s", version, serving, error, exc_info=unexpected)
                metrics.MODELS_REFUSED.inc()
            self._refused = version
            return
        await self.install(model, self._live.engine.articles())
        gc.collect()  # The old engine has cycles, and full collections are otherwise rare.
        metrics.MODEL_SWAPS.inc()
        log.info("the swap took %.1f s", time.monotonic() - began)

    def _report(self, version: str) -> None:
        try:
            published = read_manifest(self._registry.folder / version / MANIFEST).created_at
        except InputError:  # Pruned since it was loaded.
            published = time.time()
        metrics.MODEL_INFO.clear()
        metrics.MODEL_INFO.labels(version).set(1)
        metrics.MODEL_AGE.set_function(lambda: time.time() - published)
        log.info("serving model %s", version)
