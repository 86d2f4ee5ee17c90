import asyncio
import errno
import os
import threading
import time

import pytest
from prometheus_client import REGISTRY

from models.events.types import Article, Rule
from models.ranking.settings import FeedSettings
from models.registry.registry import Registry
from streams.runtime.tasks import BackgroundTasks
from streams.runtime.throttle import BackgroundThrottle
from streams.serving import model_folder, swap
from streams.serving.state import ServingState
from tests.harness import PATIENCE


def test_a_flip_that_cannot_wait_for_relinking_loses_no_story_and_ends_up_relinked(
    model, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(swap, "FLIP_SECONDS", 0)
    monkeypatch.setattr(swap, "POLL_SECONDS", 0)
    registry, live, now = Registry(tmp_path), ServingState(), time.time()

    def unlinked(number):
        """As the first model's linker, which knew no stock, would have left it."""
        return Article(
            str(number), now - number, f"${'TSLA' if number else 'NVDA'} report {number}", linker="old"
        )

    async def scene():
        tasks, blind = BackgroundTasks(), registry.load(registry.publish(model))
        blind.linker.version = "old"
        swapper = swap.ModelSwapper(registry, live, FeedSettings(), BackgroundThrottle(), tasks)
        await swapper.install(blind, [unlinked(number) for number in range(1, 500)])
        live.add_rules([Rule("restrict", "TSLA", now)])
        version = registry.publish(model)
        watching = tasks.spawn(swapper.watch())

        async def until(condition):
            async with asyncio.timeout(PATIENCE):
                while not condition():
                    await asyncio.sleep(0)

        await tasks.until(until(lambda: live.pending_articles is not None))
        live.add_articles([unlinked(0)])
        await tasks.until(until(lambda: live.engine.model.version == version))
        assert len(live.engine) == 500 and live.engine.linked_by_another()
        live.stale_check_due.clear()
        await tasks.until(until(lambda: not live.engine.linked_by_another()))
        watching.cancel()

    run(scene())
    assert live.engine.window_keys()[1].tolist() == [True] + [False] * 499
    assert "stock:NVDA" in live.engine.articles()[0].entities
    assert live.stale_check_due.is_set()


@pytest.mark.parametrize("fault", ["stalled", "stale", "emptied", "stalled file"])
def test_a_failing_model_folder_is_reported_and_stops_neither_serving_nor_later_swaps(
    model, run, tmp_path, monkeypatch, caplog, fault
):
    monkeypatch.setattr(swap, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(model_folder, "STALL_SECONDS", 0.1)
    registry, serving, mended = Registry(tmp_path / "models"), ServingState(), threading.Event()
    first, live_version = registry.publish(model), registry.live_version

    def failing():
        if fault == "stalled":
            mended.wait()
        elif fault == "stale" and not mended.is_set():
            raise OSError(errno.ESTALE, "Stale file handle")
        return live_version()

    def readable():
        return REGISTRY.get_sample_value("tickerfeed_model_folder_readable")

    async def until(condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.01)

    async def scene():
        tasks = BackgroundTasks()
        swapper = swap.ModelSwapper(registry, serving, FeedSettings(), BackgroundThrottle(), tasks)
        await swapper.install(await swapper.first_model(), [])
        assert readable() == 1
        monkeypatch.setattr(registry, "live_version", failing)
        if fault == "emptied":
            registry.folder.rename(tmp_path / "unmounted")
        if fault == "stalled file":
            monkeypatch.setattr(model_folder, "LOAD_LIMIT_SECONDS", 0.3)
            manifest = registry.folder / registry.publish(model) / "manifest.json"
            manifest.unlink()
            os.mkfifo(manifest)  # Opening it never returns.
        watching = tasks.spawn(swapper.watch())
        await tasks.until(
            until(lambda: "refused" in caplog.text if fault == "stalled file" else not readable())
        )
        assert serving.engine.model.version == first and str(registry.folder) in caplog.text
        mended.set()
        monkeypatch.setattr(model_folder, "LOAD_LIMIT_SECONDS", PATIENCE)
        if fault == "emptied":
            (tmp_path / "unmounted").rename(registry.folder)
        second = registry.publish(model)
        await tasks.until(until(lambda: serving.engine.model.version == second and readable()))
        watching.cancel()

    run(scene())
