"""The demo with no servers: the same engine, with memory in the place of Kafka and Redis."""

import asyncio
import time
from collections.abc import Callable, Sequence

from msgspec import json

from models.alerts.explain import why_no_alert
from models.alerts.history import encode_history
from models.alerts.messages import Alert
from models.alerts.policy import AlertPolicy
from models.alerts.replay import AlertReplay
from models.engine import Engine
from models.events.types import Activity, News
from models.experiments.assignment import Experiments
from models.replay import Replay
from streams.feeds.encoding import Feed, FeedEncoder
from tickerfeed.demo.day import INVESTORS, Event, topic_of
from tickerfeed.demo.reports import MemoryReports
from tickerfeed.demo.venue import Market
from tickerfeed.settings import Settings


class InProcess:
    """A `Venue`, and the `Backend` of its own HTTP routes."""

    def __init__(self, settings: Settings) -> None:
        self.registry, self.market = settings.registry, settings.events.market
        self._settings = settings
        self._replay = Replay(
            self.registry.live(), settings.feed, experiments=Experiments(settings.experiments)
        )
        self.alert_policy = AlertPolicy(settings.alerts, settings.market_time_zone)
        self._alerting = AlertReplay(self._replay, self.alert_policy)
        self.reports = MemoryReports()
        self._encoder = FeedEncoder()
        self._alerts: dict[tuple[str, str], Alert] = {}  # Those of the latest batch.

    @property
    def engine(self) -> Engine:
        return self._replay.engine

    def send(self, events: Sequence[Event]) -> None:
        self._replay.now = time.time()
        articles = self.engine.model.linker.link([event for event in events if isinstance(event, News)])
        sent = self._alerting.add([*articles, *(event for event in events if not isinstance(event, News))])
        self._alerts = {(each.user_id, each.article_id): each for each in sent if isinstance(each, Alert)}
        for each in sent:
            self.reports.record(
                "alerts" if isinstance(each, Alert) else "recalls", each.user_id, json.encode(each)
            )

    def feed_after(self, event: Activity) -> Feed:
        self.send([event])
        return json.decode(self._push_feeds([event.user_id])[0], type=Feed)

    def alert(self, user_id: str, article_id: str) -> Alert:
        return self._alerts[user_id, article_id]

    def why_no_alert(self, user_id: str, article_id: str) -> str:
        user, history = (user_id, self._replay.profiles[user_id]), self._alerting.histories[user_id]
        return why_no_alert(self.engine, self.alert_policy, user, history, article_id, time.time())

    def swap(self, version: str) -> None:
        self._replay.swap(self.registry.load(version))
        self._alerting.swapped()

    def serve(self, market: Market, on_listening: Callable[[], None]) -> None:
        asyncio.run(self._serve(market, on_listening))

    def waiting_for(self) -> list[str]:
        return []

    def some_users(self, most: int) -> list[str]:
        return sorted(self._replay.profiles, key=lambda user_id: user_id not in INVESTORS)[:most]

    async def profiles(self, user_ids: Sequence[str]) -> list[bytes]:
        return [self._replay.profiles.get(user_id, b"") for user_id in user_ids]

    async def record_served(self, user_id: str, body: bytes) -> None:
        self.reports.record("served", user_id, body)

    async def alert_history(self, user_id: str) -> bytes:
        return encode_history(self._alerting.histories.get(user_id, ()))

    async def symbols(self, user_id: str, keys: Sequence[int]) -> dict[int, str]:
        return self._replay.symbols

    async def _serve(self, market: Market, on_listening: Callable[[], None]) -> None:
        from streams.http.server import serve

        token = self._settings.token
        runner = await serve(self, self._settings.http, token.get_secret_value() if token else None)
        try:
            on_listening()
            for due, events in market:
                await asyncio.sleep(due - time.time())
                self._work(events, due)
        finally:
            await runner.cleanup()

    def _push_feeds(self, user_ids: Sequence[str]) -> list[bytes]:
        records = self._encoder.encode(self._replay.feeds(user_ids), seq=time.time_ns() // 1000)
        for user_id, record in zip(user_ids, records, strict=True):
            self.reports.record("recommendations", user_id, record)
        return records

    def _work(self, events: Sequence[Event], due: float) -> None:
        """One batch, done and counted as a worker would."""
        from streams.runtime import metrics

        self.send(events)
        acts = [event for event in events if not isinstance(event, News)]
        if user_ids := list({event.user_id for event in acts}):
            metrics.FEEDS.labels("activity").inc(len(self._push_feeds(user_ids)))
            metrics.EVENT_TO_FEED.observe([time.time() - due] * len(acts))
        metrics.ALERTS.inc(len(self._alerts))
        for event in events:
            metrics.EVENTS.labels(topic_of(event)).inc()
