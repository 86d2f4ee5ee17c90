"""Alerts while a worker is still reading profiles. Its parts run in this process, on real servers."""

import asyncio
import time
from dataclasses import replace

from models.engine import Engine
from models.events.types import News, Trade
from streams.serving.heat import Heat
from streams.serving.live import Live
from streams.setup import Servers
from streams.tasks import Tasks
from streams.users.census import Census
from streams.users.owner import Owner
from tests.harness import PATIENCE
from tickerfeed.commands.worker import setup_of


def test_holders_are_alerted_during_a_census_and_the_rest_after_it(site, model, run, monkeypatch):
    setup = setup_of(site.settings)
    setup.cluster.ensure_topics()
    may_count, count = asyncio.Event(), Census._count

    async def count_when_allowed(census):
        await may_count.wait()
        await count(census)

    async def alerted(users):
        async with asyncio.timeout(PATIENCE):
            while len(alerts := await asyncio.to_thread(site.read, "alerts")) < len(users):
                await asyncio.sleep(0.1)
        assert sorted(alert["user_id"] for alert in alerts) == users

    async def scene():
        servers, live, tasks = Servers(setup), Live(900), Tasks()
        live.flip(Engine(model, setup.feed, live.controls))
        owner = Owner(setup, servers, live, Heat(servers, live), tasks)
        await owner.take({0, 1, 2}, 3)
        await servers.profiles.update(
            {u: [Trade(u, "TSLA", "buy", time.time(), "1")] for u in ("known", "unread")}
        )
        await owner.feeder.resend(owner.tenure, ["known"])
        await owner.feeder.resend(owner.tenure, ["unread"])
        owner.tenure.audience(live.engine).remove(["unread"])  # As after taking them over.

        live.flip(
            Engine(replace(model, version="next", graph=replace(model.graph)), setup.feed, live.controls)
        )
        live.add_articles(model.linker.link([News("recall", time.time(), "$TSLA recalls two million cars")]))
        await tasks.until(alerted(["known"]))
        await owner.take({0, 1, 2}, 3)  # A rebalance in the middle repeats nothing.
        may_count.set()
        await tasks.until(alerted(["known", "unread"]))
        await owner.release()
        await servers.close()

    monkeypatch.setattr(Census, "_count", count_when_allowed)
    run(scene())
