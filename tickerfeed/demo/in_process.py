"""The demo with no servers: the same engine, with memory in the place of Kafka and Redis."""

import asyncio
import time
from collections.abc import Callable, Sequence

from models.alerts.history import encode_history
from models.alerts.messages import Alert
from models.alerts.policy import AlertPolicy
from models.alerts.replay import AlertReplay
from models.engine import Engine
from models.events.keys import key_of
from models.events.types import Activity, News
from models.experiments.assignment import Experiments
from models.replay import Replay
from streams.feeds.encoding import Feed, FeedEncoder, decode_feeds
from tickerfeed.demo.day import Event, topic_of
from tickerfeed.demo.venue import Market
from tickerfeed.settings import Settings


class InProcess:
    """A `Venue`, and the `Source` of its own HTTP routes."""

    def __init__(self, settings: Settings) -> None:
        self.registry, self.market = settings.registry, settings.events.market
        self._settings = settings
        self._replay = Replay(
            self.registry.live(), settings.feed, experiments=Experiments(settings.experiments)
        )
        self._alerting = AlertReplay(self._replay, AlertPolicy(settings.alerts, settings.market_time_zone))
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

    def feed_after(self, event: Activity) -> Feed:
        self.send([event])
        return decode_feeds(self._replay.feeds([event.user_id]))[0]

    def alert(self, user_id: str, article_id: str) -> Alert:
        return self._alerts[user_id, article_id]

    def swap(self, version: str) -> None:
        self._replay.swap(self.registry.load(version))
        self._alerting.swapped()

    def serve(self, market: Market, on_listening: Callable[[], None]) -> None:
        asyncio.run(self._serve(market, on_listening))

    def waiting_for(self) -> list[str]:
        return []

    async def profiles(self, user_ids: Sequence[str]) -> list[bytes]:
        return [self._replay.profiles.get(user_id, b"") for user_id in user_ids]

    async def record_served(self, user_id: str, body: bytes) -> None:
        """With no topics, there is no audit trail."""

    async def alert_history(self, user_id: str) -> bytes:
        return encode_history(self._alerting.histories.get(user_id, ()))

    async def profile(self, user_id: str) -> bytes:
        return self._replay.profiles.get(user_id, b"")

    async def symbols(self, user_id: str, keys: Sequence[int]) -> dict[int, str]:
        return {key_of(each.symbol): each.symbol for each in self.engine.model.graph.master.securities}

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

    def _work(self, events: Sequence[Event], due: float) -> None:
        """One batch, done and counted as a worker would."""
        from streams.runtime import metrics

        self.send(events)
        acts = [event for event in events if not isinstance(event, News)]
        if user_ids := list({event.user_id for event in acts}):
            metrics.FEEDS.labels("activity").inc(
                len(self._encoder.encode(self._replay.feeds(user_ids), seq=0))
            )
            metrics.EVENT_TO_FEED.observe([time.time() - due] * len(acts))
        metrics.ALERTS.inc(len(self._alerts))
        for event in events:
            metrics.EVENTS.labels(topic_of(event)).inc()
