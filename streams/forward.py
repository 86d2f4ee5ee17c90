"""From events to the internal topics: `activity`, `articles` and `rules`."""

import time
from collections.abc import Sequence
from functools import partial

from models.events import wire
from models.events.types import Activity, Control, News, Retraction
from models.users.controls import rule_of
from streams import metrics
from streams.serving.live import Live
from streams.setup import Servers

LINK_TURN = 8  # Stories linked before trades and clicks get the loop back.
OLDEST_STAMP_MS = 3_600_000


class Forwarder:
    """One to an agent."""

    def __init__(self, servers: Servers, live: Live) -> None:
        self._servers, self._live = servers, live
        self._outbox = servers.outbox()

    async def activity(self, events: Sequence[Activity], stamps: Sequence[int]) -> None:
        # The producer's timestamp goes along to measure latency, but never so old that Kafka deletes by it.
        now = round(time.time() * 1000)
        oldest = now - OLDEST_STAMP_MS
        stamps = [stamp if oldest < stamp < now else now for stamp in stamps]
        keys = [event.user_id.encode() for event in events]
        await self._outbox.send("activity", keys, list(map(wire.encode, events)), stamps)

    async def articles(self, news: Sequence[News]) -> None:
        """Links the stories. Each is in Redis before it can be shown, so that any click finds it."""
        servers = self._servers
        async for turn in servers.pace.turns(news, LINK_TURN):
            articles = self._live.engine.model.linker.link(turn)
            await servers.redis.insist(partial(servers.stories.keep, articles))
            keys = [article.id.encode() for article in articles]
            await self._outbox.send("articles", keys, list(map(wire.encode, articles)))
            metrics.ARTICLES.inc(len(articles))
            metrics.ARTICLES_LINKED.inc(sum(bool(article.entities) for article in articles))

    async def rules(self, events: Sequence[Control | Retraction]) -> None:
        """A rule about a user also goes to their owner, since `rules` does not say who they are."""
        rules = [rule_of(event) for event in events]
        await self._outbox.send("rules", list(map(wire.rule_key, rules)), list(map(wire.encode, rules)))
        refreshes = [
            wire.Refresh(event.subject, rule)
            for event, rule in zip(events, rules, strict=True)
            if isinstance(event, Control) and rule.kind != "restrict"
        ]
        keys = [refresh.user_id.encode() for refresh in refreshes]
        await self._outbox.send("activity", keys, list(map(wire.encode, refreshes)))
