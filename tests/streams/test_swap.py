import asyncio
import time

from models.events.types import Article
from models.ranking.settings import FeedSettings
from models.registry.registry import Registry
from models.users.controls import Rule
from streams.runtime.tasks import BackgroundTasks
from streams.runtime.throttle import BackgroundThrottle
from streams.serving import swap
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
        live.audit_due.clear()
        await tasks.until(until(lambda: not live.engine.linked_by_another()))
        watching.cancel()

    run(scene())
    assert live.engine.window_keys()[1].tolist() == [True] + [False] * 499
    assert "stock:NVDA" in live.engine.articles()[0].entities
    assert live.audit_due.is_set()
