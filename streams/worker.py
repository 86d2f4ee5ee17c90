"""A worker's life: get ready, run the agents and the work between their batches, and drain."""

import asyncio
import gc
import logging
import signal
import time
from collections.abc import Sequence
from functools import partial

from models.alerts.policy import AlertPolicy
from models.engine import Engine
from models.registry.registry import Registry
from streams.agents import add_input_agents, add_serving_agents, add_user_agents
from streams.clients import Clients, WorkerConfig
from streams.health.gaps import GapDetector
from streams.health.kafka import watch_kafka
from streams.http import server
from streams.ingest.decoding import RecordDecoder
from streams.kafka.faust_app import BatchingApp
from streams.kafka.inspection import delay_compaction, require_sound_topics
from streams.kafka.served import ServedLog
from streams.outputs import OUTPUT_TYPES
from streams.owner import PartitionOwner
from streams.repair.guard import StateGuard
from streams.repair.repairer import Repairer
from streams.runtime import metrics
from streams.runtime.tasks import BackgroundTasks
from streams.serving import broadcast
from streams.serving.popularity import PopularitySync
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState
from streams.serving.swap import ModelSwapper
from streams.state.checkpoints import Checkpoints

log = logging.getLogger(__name__)

HTTP_SECONDS = 3.0


class Worker:
    def __init__(self, config: WorkerConfig) -> None:
        self.registry = Registry(config.models)
        self.reports, self.alert_policy = config.reports, AlertPolicy(config.alerts, config.market_time_zone)
        self._config, self._clients = config, Clients(config)
        self._serving = ServingState(config.experiments)
        self._profiles = ProfileLoader(self._clients, self._serving)
        self._popularity = PopularitySync(self._clients, self._serving)
        self._tasks = BackgroundTasks()
        self._swapper = ModelSwapper(
            self.registry, self._serving, config.feed, self._clients.throttle, self._tasks
        )
        clients = self._clients
        repairer = self._new_repairer(clients.checkpoints)
        self._guard = StateGuard(clients.connection, clients.checkpoints, repairer, clients.redis)
        self._served = ServedLog(clients.producer())
        self._stage: str | None = "a model"
        self._app: BatchingApp | None = None
        self._owner: PartitionOwner | None = None

    async def run(self) -> None:
        """Returns after SIGTERM or SIGINT. Any unexpected error is raised, with its batch not acked."""
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        metrics.READY.set_function(lambda: not self.waiting_for())
        http = await server.serve(self, self._config.http, self._config.token)
        starting = self._tasks.spawn(self._start())
        await self._tasks.until(stopping.wait())
        starting.cancel()
        self._stage = "its shutdown"
        try:
            async with asyncio.timeout(self._config.worker.drain_seconds):
                await self._tasks.until(self._drain())
        except TimeoutError:
            raise TimeoutError("the last batches were not confirmed in time") from None
        await http.cleanup()
        log.info("stopped")

    async def _start(self) -> None:
        clients, serving, tasks = self._clients, self._serving, self._tasks
        offsets = await self._get_ready()
        owner = self._owner = PartitionOwner(self._config, clients, serving, self._popularity, tasks)
        app = self._app = BatchingApp(clients.cluster, clients.kafka, clients.topics, self._config.worker)
        add_input_agents(app, clients, serving, self._config.events)
        add_serving_agents(tasks, clients, serving, self._swapper, offsets)
        add_user_agents(app, tasks, owner)
        app.on_rebalance(revoked=owner.release, assigned=owner.take)
        app.before_commit.append(partial(clients.redis.retry, clients.profiles.checkpoint))
        tasks.spawn(app.run())
        tasks.spawn(self._popularity.keep_exchanging())
        tasks.spawn(watch_kafka(clients, app))
        tasks.spawn(GapDetector(clients, app, serving, self._config.feed.window).run())
        tasks.spawn(owner.reload_after(self._guard.repaired))
        tasks.spawn(clients.estimates.keep_rebuilding(self._new_repairer(), clients.redis))
        self._stage = None
        log.info("ready")

    async def _get_ready(self) -> broadcast.Offsets:
        """Nothing is consumed until then, so events that come before the first model wait in Kafka."""
        clients, serving = self._clients, self._serving
        hours = self._config.feed.window_hours
        await clients.kafka.retry(partial(asyncio.to_thread, require_sound_topics, clients.cluster, hours))
        if self._config.audited:
            await clients.kafka.retry(partial(asyncio.to_thread, delay_compaction, clients.cluster))
        await clients.redis.retry(clients.connection.state)
        await clients.redis.retry(clients.connection.server_info)
        await clients.schemas.register_outputs(clients.cluster.topic, OUTPUT_TYPES)
        model = await self._swapper.first_model()
        gc.collect()
        gc.freeze()  # Or each full collection would stall the loop to walk all of numba, torch and Faust.
        self._stage = "articles and controls"
        decoder, window = RecordDecoder(clients, self._config.events, lambda: model), 3600 * hours
        self._tasks.spawn(self._guard.run())
        await clients.checkpoints.verified.wait()
        backlog = await clients.kafka.retry(partial(broadcast.read_backlog, clients, decoder, window))
        broadcast.apply_backlog(serving, backlog)
        await self._swapper.install(model, [article for article, _ in backlog.articles])
        await self._popularity.exchange()
        metrics.WINDOW_ARTICLES.set_function(lambda: len(serving.engine))
        metrics.NEWS_AGE.set_function(
            lambda: time.time() - serving.engine.newest if len(serving.engine) else 0
        )
        return backlog.ends

    def _new_repairer(self, known: Checkpoints | None = None) -> Repairer:
        clients = self._clients
        return Repairer(
            clients.connection, clients.cluster, clients.kafka, clients.topics, self._config.history, known
        )

    async def _drain(self) -> None:
        if self._app and self._owner:
            await self._owner.release()
            await self._app.stop()  # Waits for the batches in hand, commits, and leaves the group.
            await self._popularity.exchange()
            await self._clients.close()

    # What the HTTP routes read.

    @property
    def engine(self) -> Engine | None:
        return None if self._stage else self._serving.engine

    def waiting_for(self) -> list[str]:
        services = self._clients.kafka, self._clients.redis, self._clients.schemas
        down = [service.name for service in services if not service.up]
        down += ["redis repair"] * self._guard.repairing
        return [*down, self._stage] if self._stage else down

    @property
    def market(self) -> str | None:
        return self._config.events.market

    def some_users(self, most: int) -> list[str]:
        return self._owner.assignment.published.user_ids[-most:].tolist() if self._owner else []

    async def profiles(self, user_ids: Sequence[str]) -> list[bytes]:
        async with asyncio.timeout(HTTP_SECONDS):
            return await self._profiles.load(user_ids)

    async def record_served(self, user_id: str, body: bytes) -> None:
        if self._config.audited:
            try:
                async with asyncio.timeout(HTTP_SECONDS):
                    await self._served.record(user_id, body)
            except TimeoutError:
                raise TimeoutError("kafka") from None

    async def alert_history(self, user_id: str) -> bytes:
        async with asyncio.timeout(HTTP_SECONDS):
            return (await self._clients.redis.retry(partial(self._clients.alerts.read, [user_id])))[user_id]

    async def symbols(self, user_id: str, keys: Sequence[int]) -> dict[int, str]:
        async with asyncio.timeout(HTTP_SECONDS):
            return await self._clients.redis.retry(partial(self._clients.profiles.symbols, user_id, keys))
