"""From events to the internal topics: `activity`, `overflow`, `articles` and `rules`."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from models.events import wire
from models.events.kinds import KIND_OF
from models.events.rules import ABOUT_USERS, rule_of
from models.events.types import Activity, Control, News, Retraction, Rule
from models.news.linking.other_symbols import plain_names
from streams.clients import Clients
from streams.runtime import metrics
from streams.serving.state import ServingState

LINK_SLICE = 8  # Stories linked before trades and clicks get the loop back.
ARTICLES_AT_ONCE = 64  # Stories that share a write to Redis and to the brokers.
OLDEST_STAMP_MS = 3_600_000
OVERFLOW_RECORD = 50


class EventRouter:
    """Not for concurrent calls, so each agent has its own."""

    def __init__(self, clients: Clients, serving: ServingState) -> None:
        self._clients, self._serving = clients, serving
        self._producer, self._overflow_producer = clients.producer(), clients.producer()

    async def activity(self, events: Sequence[Activity], stamps: Sequence[int]) -> None:
        """One record for each user. Of a flood it has the latest events, and the rest go to `overflow`."""
        # The producer's timestamp goes along to measure latency, but never so old that Kafka deletes by it.
        now = round(time.time() * 1000)
        oldest = now - OLDEST_STAMP_MS
        by_user: dict[str, list[Activity]] = {}
        times = []
        for event, stamp in zip(events, stamps, strict=True):
            if event.user_id in by_user:
                by_user[event.user_id].append(event)
            else:
                by_user[event.user_id] = [event]
                times.append(stamp if oldest < stamp < now else now)
        surplus = []
        for theirs in by_user.values():
            while len(theirs) > (burst := KIND_OF[type(theirs[0])].burst):
                surplus.append(theirs[: min(burst, OVERFLOW_RECORD)])
                del theirs[: len(surplus[-1])]
        sending = self._producer.send("activity", *wire.keyed(list(by_user.values())), times)
        await (
            asyncio.gather(sending, self._overflow_producer.send("overflow", *wire.keyed(surplus)))
            if surplus
            else sending
        )

    async def articles(self, news: Sequence[News]) -> None:
        """Links the stories. Each is in Redis before it can be shown, so that any click finds it."""
        clients = self._clients
        news = [story for story in news if not self._serving.versions.is_resend(story)]
        for start in range(0, len(news), ARTICLES_AT_ONCE):
            articles = []
            async for stories in clients.throttle.slices(news[start : start + ARTICLES_AT_ONCE], LINK_SLICE):
                articles += self._serving.engine.model.linker.link(stories)
            await clients.redis.retry(partial(clients.stories.keep, articles))
            keys = [article.id.encode() for article in articles]
            await self._producer.send("articles", keys, list(map(wire.encode, articles)))
            metrics.ARTICLES.inc(len(articles))
            metrics.ARTICLES_LINKED.inc(sum(bool(article.entities) for article in articles))

    async def rules(self, events: Sequence[Control | Retraction]) -> None:
        """A rule about a user also goes to their owner, since `rules` does not say who they are."""
        rules = self._with_names([rule_of(event) for event in events])
        await self._producer.send("rules", list(map(wire.rule_key, rules)), list(map(wire.encode, rules)))
        refreshes = [
            [wire.Refresh(event.subject, rule)]
            for event, rule in zip(events, rules, strict=True)
            if isinstance(event, Control) and rule.kind in ABOUT_USERS
        ]
        await self._producer.send("activity", *wire.keyed(refreshes))

    def admit(self, control: Control | Activity) -> None:
        """Refuses an erasure that would do nothing. Any other holds at once: its resend may be next."""
        if isinstance(control, Control) and control.action == "erase":
            self._serving.controls.erasures.refuse_repeat(rule := rule_of(control))
            self._serving.add_rules([rule])

    def _with_names(self, rules: list[Rule]) -> list[Rule]:
        """A restriction must outlast a rollback to a model that cannot link its stock."""
        if not (symbols := {rule.subject for rule in rules if rule.kind == "restrict" and rule.active}):
            return rules
        names = plain_names(self._serving.engine.model.linker.name_index, symbols)
        return [
            replace(rule, names=names.get(rule.subject, ())) if rule.kind == "restrict" else rule
            for rule in rules
        ]
