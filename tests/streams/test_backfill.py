"""Alerts while a worker is still reading profiles. Its parts run in this process, on real servers."""

import asyncio
import time
from dataclasses import replace

from models.engine import Engine
from models.events.types import News, Trade
from streams.alerts.backfill import AudienceBackfill
from streams.clients import Clients
from streams.owner import PartitionOwner
from streams.runtime.tasks import BackgroundTasks
from streams.serving.popularity import PopularitySync
from streams.serving.state import ServingState
from tests.harness import PATIENCE
from tickerfeed.commands.worker import worker_config


def test_holders_are_alerted_during_a_census_and_the_rest_after_it(site, model, run, monkeypatch):
    setup = worker_config(site.settings)
    setup.cluster.ensure_topics()
    may_count, count = asyncio.Event(), AudienceBackfill._count

    async def count_when_allowed(backfill):
        await may_count.wait()
        await count(backfill)

    async def alerted(users):
        async with asyncio.timeout(PATIENCE):
            while len(alerts := await asyncio.to_thread(site.read, "alerts")) < len(users):
                await asyncio.sleep(0.1)
        assert sorted(alert["user_id"] for alert in alerts) == users

    async def scene():
        servers, live, tasks = Clients(setup), ServingState(900), BackgroundTasks()
        live.activate(Engine(model, setup.feed, live.controls))
        owner = PartitionOwner(setup, servers, live, PopularitySync(servers, live), tasks)
        await owner.take({0, 1, 2}, 3)
        await servers.profiles.update(
            {u: [Trade(u, "TSLA", "buy", time.time(), "1")] for u in ("known", "unread")}
        )
        await owner.publisher.resend(owner.assignment, ["known"])
        await owner.publisher.resend(owner.assignment, ["unread"])
        owner.assignment.audience(live.engine).remove(["unread"])  # As after taking them over.

        live.activate(
            Engine(replace(model, version="next", graph=replace(model.graph)), setup.feed, live.controls)
        )
        live.add_articles(model.linker.link([News("recall", time.time(), "$TSLA recalls two million cars")]))
        await tasks.until(alerted(["known"]))
        await owner.take({0, 1, 2}, 3)  # A rebalance in the middle repeats nothing.
        may_count.set()
        await tasks.until(alerted(["known", "unread"]))
        await owner.release()
        await servers.close()

    monkeypatch.setattr(AudienceBackfill, "_count", count_when_allowed)
    run(scene())
