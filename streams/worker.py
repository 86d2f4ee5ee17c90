"""A worker's life: get ready, run the agents and the work between their batches, and drain."""

import asyncio
import gc
import logging
import signal
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from models.engine import Engine
from models.events.keys import key_of
from models.registry.registry import Registry
from streams import broadcast, metrics, web
from streams.agents import add_agents
from streams.batching import BatchingApp
from streams.heat import Heat
from streams.intake import Intake
from streams.live import Live
from streams.owner import Owner
from streams.setup import Servers, Setup
from streams.swap import Swapper
from streams.tasks import Tasks
from streams.users import Users
from streams.watch import watch_kafka, watch_redis

log = logging.getLogger(__name__)

HTTP_SECONDS = 3.0
NEWS_TRAVEL_SECONDS = 60.0  # By this long after a record was written, every running worker had read it.


class Worker:
    def __init__(self, setup: Setup) -> None:
        self.registry = Registry(setup.models)
        self._setup, self._servers = setup, Servers(setup)
        self._live = Live(60 * setup.alerts.max_age_minutes)
        self._users = Users(self._servers, self._live)
        self._heat = Heat(self._servers, self._live)
        self._swapper = Swapper(self.registry, self._live, setup.feed, self._servers.pace)
        self._stage: str | None = "a model"
        self._app: BatchingApp | None = None
        self._owner: Owner | None = None
        self._tasks = Tasks()

    async def run(self) -> None:
        """Returns after SIGTERM or SIGINT. Any unexpected error is raised, with its batch not acked."""
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        metrics.READY.set_function(lambda: not self.waiting_for())
        http = await web.serve(self, self._setup.http, self._setup.token)
        starting = self._tasks.spawn(self._start())
        await self._tasks.until(stopping.wait())
        starting.cancel()
        self._stage = "nothing: it is stopping"
        try:
            async with asyncio.timeout(self._setup.worker.drain_seconds):
                await self._tasks.until(self._drain())
        except TimeoutError:
            raise TimeoutError(
                "stopped before the last batches were confirmed: they will be read again"
            ) from None
        await http.cleanup()
        log.info("stopped")

    async def _start(self) -> None:
        servers, live, tasks = self._servers, self._live, self._tasks
        offsets = await self._get_ready()
        owner = self._owner = Owner(self._setup, servers, live, self._heat, tasks)
        app = self._app = self._faust_app(owner)
        tasks.spawn(app.run())
        tasks.spawn(broadcast.follow(servers, live, offsets))
        tasks.spawn(self._swapper.watch())
        tasks.spawn(self._heat.keep_exchanging())
        tasks.spawn(watch_kafka(servers, app))
        tasks.spawn(watch_redis(servers, owner))
        self._stage = None
        log.info("ready")

    async def _get_ready(self) -> broadcast.Offsets:
        """Nothing is consumed until then, so events that come before the first model wait in Kafka."""
        servers, live = self._servers, self._live
        await servers.kafka.insist(partial(asyncio.to_thread, servers.cluster.ensure_topics))
        await servers.redis.insist(servers.connection.state)
        model = await self._swapper.first_model()
        gc.collect()
        gc.freeze()  # Or each full collection would stall the loop to walk all of numba, torch and Faust.
        self._stage = "articles and controls"
        intake, window = Intake(servers, self._setup.events), 3600 * self._setup.feed.window_hours
        past = await servers.kafka.insist(partial(broadcast.read_past, servers, intake, window))
        self._recall(past)
        await self._swapper.install(model, [article for article, _ in past.articles])
        live.note_fresh(live.engine.articles())
        await self._heat.exchange()
        metrics.WINDOW_ARTICLES.set_function(lambda: len(live.engine))
        metrics.NEWS_AGE.set_function(lambda: time.time() - live.engine.newest if len(live.engine) else 0)
        return past.ends

    def _recall(self, past: broadcast.Past) -> None:
        """Feeds that were sent before a rule or a correction had reached everyone may be stale."""
        now = time.time()
        for rule, written in past.rules:
            self._live.add_rule(rule, min(written + NEWS_TRAVEL_SECONDS, now))
        versions = Counter(id for id, _ in {(article.id, article.updated_at) for article, _ in past.articles})
        for article, written in past.articles:
            if versions[article.id] > 1:
                self._live.withdrawals.corrected(
                    [key_of(article.id)], min(written + NEWS_TRAVEL_SECONDS, now)
                )

    def _faust_app(self, owner: Owner) -> BatchingApp:
        servers = self._servers
        app = BatchingApp(servers.cluster, servers.kafka, self._setup.worker)
        add_agents(app, servers, self._live, owner, self._setup.events)

        async def assigned(_: Any, partitions: Any, /, *__: Any, **___: Any) -> None:
            await owner.take(
                partitions, len(app.batcher.kafka.partitions_for_topic(servers.cluster.topic("activity")))
            )

        async def revoked(*_: Any, **__: Any) -> None:
            await owner.release()

        app.on_partitions_assigned.connect(assigned)
        app.on_partitions_revoked.connect(revoked)
        return app

    async def _drain(self) -> None:
        if self._app and self._owner:
            await self._owner.release()
            await self._app.stop()  # Waits for the batches in hand, commits, and leaves the group.
            await self._heat.exchange()
            await self._servers.close()

    # What the HTTP routes read.

    @property
    def engine(self) -> Engine | None:
        return None if self._stage else self._live.engine

    def waiting_for(self) -> list[str]:
        down = [service.name for service in (self._servers.kafka, self._servers.redis) if not service.up]
        return [*down, self._stage] if self._stage else down

    async def profile(self, user_id: str) -> bytes:
        async with asyncio.timeout(HTTP_SECONDS):
            return (await self._users.load([user_id]))[0]

    async def symbols(self, keys: Sequence[int]) -> dict[int, str]:
        async with asyncio.timeout(HTTP_SECONDS):
            return await self._servers.redis.insist(partial(self._servers.profiles.symbols, keys))
