"""A worker's life: get ready, run the agents and the work between their batches, and drain."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import Sequence
from functools import partial

from models.engine import Engine
from models.registry.registry import Registry
from streams import metrics, web
from streams.agents import add_agents
from streams.intake import Intake
from streams.kafka.inspection import require_sound_topics
from streams.serving import broadcast
from streams.serving.heat import Heat
from streams.serving.live import Live
from streams.serving.swap import Swapper
from streams.setup import Servers, Setup
from streams.tasks import Tasks
from streams.transport.batching import BatchingApp
from streams.users.loading import Users
from streams.users.owner import Owner
from streams.watch import watch_kafka, watch_redis

log = logging.getLogger(__name__)

HTTP_SECONDS = 3.0


class Worker:
    def __init__(self, setup: Setup) -> None:
        self.registry = Registry(setup.models)
        self._setup, self._servers = setup, Servers(setup)
        self._live = Live(60 * setup.alerts.max_age_minutes)
        self._users = Users(self._servers, self._live)
        self._heat = Heat(self._servers, self._live)
        self._tasks = Tasks()
        self._swapper = Swapper(self.registry, self._live, setup.feed, self._servers.pace, self._tasks)
        self._stage: str | None = "a model"
        self._app: BatchingApp | None = None
        self._owner: Owner | None = None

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
        self._stage = "its shutdown"
        try:
            async with asyncio.timeout(self._setup.worker.drain_seconds):
                await self._tasks.until(self._drain())
        except TimeoutError:
            raise TimeoutError("the last batches were not confirmed in time") from None
        await http.cleanup()
        log.info("stopped")

    async def _start(self) -> None:
        servers, live, tasks = self._servers, self._live, self._tasks
        offsets = await self._get_ready()
        owner = self._owner = Owner(self._setup, servers, live, self._heat, tasks)
        app = self._app = BatchingApp(servers.cluster, servers.kafka, self._setup.worker)
        add_agents(app, servers, live, owner, self._setup.events)
        app.on_rebalance(revoked=owner.release, assigned=owner.take)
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
        hours = self._setup.feed.window_hours
        await servers.kafka.insist(partial(asyncio.to_thread, require_sound_topics, servers.cluster, hours))
        await servers.redis.insist(servers.connection.state)
        model = await self._swapper.first_model()
        gc.collect()
        gc.freeze()  # Or each full collection would stall the loop to walk all of numba, torch and Faust.
        self._stage = "articles and controls"
        intake, window = Intake(servers, self._setup.events), 3600 * hours
        past = await servers.kafka.insist(partial(broadcast.read_past, servers, intake, window))
        broadcast.recall(live, past)
        await self._swapper.install(model, [article for article, _ in past.articles])
        live.note_fresh(live.engine.articles())
        await self._heat.exchange()
        metrics.WINDOW_ARTICLES.set_function(lambda: len(live.engine))
        metrics.NEWS_AGE.set_function(lambda: time.time() - live.engine.newest if len(live.engine) else 0)
        return past.ends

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
