"""The demo on a Kafka and Redis of its own, with a worker process and a plain producer and consumer."""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from typing import TypeVar
from urllib.parse import urlencode

import msgspec
from kafka import KafkaConsumer, KafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from models.alerts.messages import Alert
from models.events.types import Activity
from streams.feeds.encoding import Feed
from streams.kafka.reading import topic_reader, up_to_now
from tickerfeed.demo.day import Event, topic_of
from tickerfeed.demo.venue import Market
from tickerfeed.sample import record_of
from tickerfeed.settings import Settings
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.server import ServerFailed

Result = TypeVar("Result")

_PATIENCE_SECONDS = 300


class OnKafka:
    """A `Venue`. Everything that it starts is stopped when `exits` closes."""

    def __init__(self, settings: Settings, stack: LocalStack, exits: ExitStack) -> None:
        self._settings = settings.model_copy(update={"kafka": stack.kafka.address, "redis": stack.redis.url})
        self._cluster = cluster = self._settings.cluster
        self._stack, self._log = stack, settings.local_home / "worker.log"
        self._sent: Counter[str] = Counter()
        cluster.ensure_topics()
        self._worker = exits.enter_context(self._running_worker())
        self._producer = exits.enter_context(closing(KafkaProducer(**cluster.client_options(), linger_ms=5)))
        self._feeds = exits.enter_context(topic_reader(cluster, cluster.topic("recommendations")))
        self._alerts = exits.enter_context(topic_reader(cluster, cluster.topic("alerts")))
        self._wait_for("the worker to be ready", lambda: self._metric("ready"))

    def send(self, events: Sequence[Event]) -> None:
        self._produce(events)
        sent = self._sent
        self._wait_for("the events to be read", lambda: self._metric("events_total") >= sent.total())
        # Stories take a second trip, through the `articles` topic.
        self._wait_for("the stories to arrive", lambda: self._metric("window_articles") >= sent["news"])

    def feed_after(self, event: Activity) -> Feed:
        for _ in up_to_now(self._feeds):
            pass
        self._produce([event])
        return self._next(self._feeds, Feed, lambda feed: feed.user_id == event.user_id)

    def alert(self, user_id: str, article_id: str) -> Alert:
        self._alerts.seek_to_beginning()  # The search for another user's alert may have read past this one.
        return self._next(
            self._alerts, Alert, lambda one: (one.user_id, one.article_id) == (user_id, article_id)
        )

    def why_no_alert(self, user_id: str, article_id: str) -> str:
        answers = self._get(f"/v1/console/why?{urlencode({'user': user_id, 'story': article_id})}")
        return str(msgspec.json.decode(answers)["alert"])

    def swap(self, version: str) -> None:
        self._wait_for("the swap", lambda: self._metric("model_info", version=version))

    def serve(self, market: Market, on_listening: Callable[[], None]) -> None:
        on_listening()
        for due, events in market:
            time.sleep(max(0, due - time.time()))
            self._check()
            self._produce(events)

    def _produce(self, events: Sequence[Event]) -> None:
        sends = [self._producer.send(self._cluster.topic(topic_of(each)), record_of(each)) for each in events]
        for send in sends:
            send.get(_PATIENCE_SECONDS)
        self._sent.update(map(topic_of, events))

    def _next(self, consumer: KafkaConsumer, kind: type[Result], wanted: Callable[[Result], bool]) -> Result:
        def poll() -> Result | None:
            records = (record for batch in consumer.poll(100).values() for record in batch)
            return next(
                filter(wanted, (msgspec.json.decode(each.value, type=kind) for each in records)), None
            )

        return self._wait_for(f"the {kind.__name__.lower()}", poll)

    def _get(self, path: str) -> str:
        token = self._settings.token
        headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        with closing(HTTPConnection(self._settings.http, timeout=30)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().read().decode()

    def _metric(self, name: str, **labels: str) -> float:
        try:
            text = self._get("/metrics")
        except OSError:
            return 0  # Not listening yet.
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        named = (sample for sample in samples if sample.name == f"tickerfeed_{name}")
        return sum(sample.value for sample in named if labels.items() <= sample.labels.items())

    def _wait_for(self, what: str, attempt: Callable[[], Result | None]) -> Result:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (result := attempt()):
            self._check()
            if time.monotonic() > deadline:
                raise self._failure(f"gave up waiting for {what}")
            time.sleep(0.1)
        return result

    def _check(self) -> None:
        self._stack.check()
        if self._worker.poll() is not None:
            raise self._failure(f"the worker stopped with status {self._worker.returncode}")

    def _failure(self, message: str) -> ServerFailed:
        """With the end of the log, which goes when the demo's folder does."""
        return ServerFailed(
            f"{message}; the worker's log ends:\n{self._log.read_text(errors='replace')[-2000:]}"
        )

    @contextmanager
    def _running_worker(self) -> Iterator[subprocess.Popen[bytes]]:
        settings = self._settings
        ours = {name: str(getattr(settings, name)) for name in ("kafka", "redis", "http", "home")}
        ours |= {"token": settings.token.get_secret_value()} if settings.token else {}
        # None of the user's own settings: it runs in the demo's folder, away from their tickerfeed.toml.
        env = {
            name: value for name, value in os.environ.items() if not name.upper().startswith("TICKERFEED_")
        }
        env |= {f"TICKERFEED_{name.upper()}": value for name, value in ours.items()}
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", "tickerfeed", "worker"]
            worker = subprocess.Popen(command, cwd=settings.local_home, env=env, stdout=log, stderr=log)
        try:
            yield worker
        finally:
            worker.kill()  # Its data is about to be deleted, so there is nothing to drain for.
            worker.wait()
