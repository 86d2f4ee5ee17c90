"""Tickerfeed and the batched agent as running processes, each with topics and Redis keys of its own."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil
import uvloop
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from batch.archive.archive import Archive
from benchmarks.measure import print_table
from benchmarks.streaming import load
from benchmarks.streaming.batched import BatchedAgent
from benchmarks.streaming.market import Market
from models.engine import Engine
from models.events import wire
from models.events.types import Activity, Trade
from models.ranking.settings import FeedSettings
from models.registry.registry import Registry
from models.users.controls import Controls
from streams.kafka.cluster import Cluster
from streams.kafka.producer import BatchProducer
from streams.kafka.settings import ROLES
from streams.kafka.topics import topic_plan
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.server import free_port


class Flood(NamedTuple):
    events: int
    feeds: int
    wall: float
    cpu: float  # Of the agents' processes.
    redis_cpu: float
    memory_mb: float  # Resident in the agents' processes at the end.


class Delays(NamedTuple):
    """From each event to its feed."""

    rate: float
    events: list[Activity]
    sent: np.ndarray  # Seconds into the run.
    seconds: np.ndarray


class Rig:
    def __init__(self, kafka: str, redis: str, folder: Path, market: Market, users: int) -> None:
        self.cluster = Cluster(kafka, f"bench{uuid.uuid4().hex[:6]}-")
        self.redis_url, self.market, self.users = redis, market, users
        self.folder = folder / self.cluster.prefix
        self.folder.mkdir()
        self.processes: list[psutil.Popen] = []
        self._runs = 0
        with self.cluster.admin() as admin:
            plan = topic_plan("recommendations", self.cluster.topics, brokers=1)
            plan["configs"] = {"message.timestamp.type": "LogAppendTime"}
            admin.create_topics({self.cluster.topic("recommendations"): plan})
        self.cluster.ensure_topics()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.kill()
            process.wait()
        with self.cluster.admin() as admin:
            admin.delete_topics(list(map(self.cluster.topic, ROLES)))
        with Redis.from_url(self.redis_url) as redis:
            cursor = None
            while cursor != 0:
                cursor, keys = redis.scan(cursor or 0, f"{self.cluster.prefix}*", 50_000)
                if keys:
                    redis.unlink(*keys)

    def flood(self, count: int) -> Flood:
        """Sends events far faster than they are handled, and waits for the last feed."""
        users = self.market.draw_users(self.users, count, seed=self._runs)
        before, answered = sum(uvloop.run(load.feed_ends(self.cluster)).values()), self._answered(count)
        events = self._events(users)
        cpu, redis_cpu = self.cpu(), self._redis_cpu()
        began = uvloop.run(load.flood(self.cluster, events))
        after, ended = uvloop.run(load.last_feed(self.cluster, before, answered))
        memory = sum(process.memory_info().rss for process in self.processes) / 1e6
        return Flood(
            count, after - before, ended - began, self.cpu() - cpu, self._redis_cpu() - redis_cpu, memory
        )

    def latencies(
        self, rate: float, seconds: float, meanwhile: Callable[[], object] = lambda: None
    ) -> Delays:
        """Of Poisson arrivals, each from another user, so that every event has a feed of its own."""
        random = np.random.default_rng(self._runs)
        events = self._events(random.permutation(self.users)[: round(rate * seconds)].tolist())
        times = random.exponential(1 / rate, len(events)).cumsum().tolist()
        starts, answered = uvloop.run(load.feed_ends(self.cluster)), self._answered(len(events))

        async def play() -> float:
            asyncio.get_running_loop().call_later(1, meanwhile)
            return await load.play(self.cluster, events, times)

        began = uvloop.run(play())
        uvloop.run(load.last_feed(self.cluster, sum(starts.values()), answered))
        due = {event.user_id.encode(): began + at for event, at in zip(events, times, strict=True)}
        return Delays(rate, events, np.array(times), uvloop.run(load.latencies(self.cluster, starts, due)))

    def _answered(self, count: int) -> Callable[[int], bool]:
        """Given how many more feeds there are, whether `count` more events have all been handled."""
        return lambda feeds: feeds >= count

    def _events(self, users: list[int]) -> list[Activity]:
        self._runs += 1
        return list(self.market.activity(users, seed=self._runs))

    def _start(self, *arguments: str, **settings: str) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("TICKERFEED_")}
        for pin in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would slow the rival's matrix product.
            env.pop(pin, None)
        env |= {
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        with (self.folder / "log").open("ab") as log:
            command = [sys.executable, "-m", *arguments]
            self.processes.append(
                psutil.Popen(
                    command, cwd=self.folder, env=env | settings, stdout=log, stderr=subprocess.STDOUT
                )
            )

    def cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def _redis_cpu(self) -> float:
        with Redis.from_url(self.redis_url) as redis:
            info = redis.info("cpu")
        return float(info["used_cpu_user"] + info["used_cpu_sys"])


class Batched(Rig):
    def start(self, history: int) -> None:
        model, articles = self.market.model, self.market.articles
        engine = Engine(model, FeedSettings(), Controls())
        engine.add_articles(articles)
        symbols = [security.symbol for security in model.graph.master.securities]
        article_vectors = engine.index.vectors[[engine.index.find(article.id) for article in articles]]
        stock_vectors = model.space.entities[[model.graph.index[f"stock:{symbol}"] for symbol in symbols]]
        np.save(self.folder / "batched.npy", np.vstack([article_vectors, stock_vectors]))
        setup = {
            "names": [article.id for article in articles] + symbols,
            "titles": [article.title for article in articles],
            "kafka": self.cluster.servers,
            "redis": self.redis_url,
            "prefix": self.cluster.prefix,
            "group": self.cluster.group("batched"),
            "inputs": [self.cluster.topic("trades"), self.cluster.topic("clicks")],
            "output": self.cluster.topic("recommendations"),
        }
        (self.folder / "batched.json").write_text(json.dumps(setup))
        BatchedAgent(self.folder).preload(
            (event.user_id, event.symbol if isinstance(event, Trade) else event.article_id)
            for event in self.market.history(self.users, history)
        )
        self._start("benchmarks.streaming.batched", str(self.folder))
        self.flood(500)  # Until it has joined its group and is warm.


class Ours(Rig):
    def start(self, history: int) -> None:
        self.registry, self._ports = Registry(self.folder / "models"), list[int]()
        self.registry.publish(self.market.model)
        articles = self.market.articles
        Archive(self.folder / "archive").append(self.market.history(self.users, history), {})

        async def send_articles() -> None:
            producer = BatchProducer(self.cluster, load.KAFKA)
            await producer.send(
                "articles", [one.id.encode() for one in articles], list(map(wire.encode, articles))
            )
            await producer.close()

        uvloop.run(send_articles())
        subprocess.run(
            [sys.executable, "-m", "tickerfeed", "rebuild"],
            env=os.environ | self._settings(),
            check=True,
            capture_output=True,
        )
        self.add_worker()

    def _settings(self) -> dict[str, str]:
        return {
            "TICKERFEED_KAFKA": self.cluster.servers,
            "TICKERFEED_REDIS": self.redis_url,
            "TICKERFEED_PREFIX": self.cluster.prefix,
            "TICKERFEED_HOME": str(self.folder),
        }

    def add_worker(self) -> None:
        """Returns when the workers have taken over their users and have nothing left to do."""
        self._ports.append(free_port())
        self._start(
            *("tickerfeed", "worker"),
            **self._settings(),
            TICKERFEED_HTTP=f"127.0.0.1:{self._ports[-1]}",
        )
        while (self.folder / "log").read_text().count("owning") < sum(range(len(self._ports) + 1)):
            if any(process.poll() is not None for process in self.processes):
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.5)
        self.rest()
        self.flood(5000)

    def rest(self) -> None:
        used = -1.0
        while self.cpu() - used > 0.1 * len(self.processes):
            used = self.cpu()
            time.sleep(2)

    def json(self, path: str) -> Any:
        return json.loads(_get(self._ports[0], path))

    def metric(self, name: str) -> float:
        pages = [_get(port, "/metrics") for port in self._ports]
        return sum(
            sample.value
            for page in pages
            for family in text_string_to_metric_families(page.decode())
            for sample in family.samples
            if sample.name == f"tickerfeed_{name}"
        )

    def _answered(self, count: int) -> Callable[[int], bool]:
        """A user's events in one batch give one feed, so feeds cannot be counted for this."""
        before = self.metric("batch_events_sum")
        return lambda _: self.metric("batch_events_sum") >= before + count


def _get(port: int, path: str) -> bytes:
    return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}").read()


@contextmanager
def servers() -> Iterator[tuple[str, str, Path]]:
    """The addresses of a new Kafka and Redis, and a folder for the rigs."""
    with tempfile.TemporaryDirectory() as name, LocalStack.on_free_ports(Path(name)) as stack:
        yield stack.kafka.address, stack.redis.url, Path(name)


def print_delays(title: str, runs: Iterable[tuple[str, float, np.ndarray]]) -> None:
    rows = (
        [name, float(rate), *(1000 * np.quantile(seconds, (0.5, 0.99, 1))).tolist()]
        for name, rate, seconds in runs
    )
    print_table(title, ["", "events/s", "p50 ms", "p99 ms", "max ms"], rows)
