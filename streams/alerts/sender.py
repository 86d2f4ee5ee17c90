"""Telling this worker's users of a breaking story: holders first, then close neighbours."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from models.alerts.policy import AlertPolicy, encode_alert
from models.engine import Engine
from models.events.types import Article
from streams.alerts.backfill import AudienceBackfill
from streams.clients import Clients, WorkerConfig
from streams.feeds.assignment import Assignment
from streams.runtime import metrics
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState
from streams.state.alerts import Verdict

ALERT_TURN = 256
SECOND_LOOK_SECONDS, LONGEST_WAIT_SECONDS = 3.0, 60.0


class AlertSender:
    def __init__(
        self, config: WorkerConfig, clients: Clients, serving: ServingState, feeding: asyncio.Lock
    ) -> None:
        """While `feeding` is held no user is erased, so a claim cannot leave a trace of one who was."""
        self.lock = asyncio.Lock()  # Held for a whole story, so that a clean handover repeats no alert.
        self._clients, self._serving, self._feeding, self._settings = clients, serving, feeding, config.alerts
        self._policy = AlertPolicy(config.alerts, config.market_time_zone)
        self._profiles = ProfileLoader(clients, serving)
        self._producer = clients.producer()

    async def follow_stories(self, assignment: Assignment) -> None:
        if self._settings.daily_cap and assignment.partitions:
            backfill = AudienceBackfill(self._serving, self._profiles, self._clients.throttle, assignment)
            await asyncio.gather(backfill.follow_models(), self._follow_stories(assignment, backfill))

    async def _follow_stories(self, assignment: Assignment, backfill: AudienceBackfill) -> None:
        """During a census a story goes to those who are known, and to the rest when the census ends."""
        serving = self._serving
        begun: dict[str, Article] = {}
        finished: dict[str, Article] = {}
        second_looks: deque[tuple[float, Article]] = deque()
        while True:
            serving.alerts_due.clear()
            handled = finished if backfill.complete else begun
            if waiting := [one for one in serving.breaking.values() if handled.get(one.id) is not one]:
                begun, finished = (
                    {id_: one for id_, one in known.items() if id_ in serving.breaking}
                    for known in (begun, finished)
                )
                async for (article,) in self._clients.throttle.slices(waiting, 1):
                    second_looks.append((time.time(), article))
                    begun[article.id] = article
                    if await self._announce(assignment, article, backfill):
                        finished[article.id] = article
            elif second_looks and time.time() > second_looks[0][0] + self._patience():
                await self._look_again(assignment, *second_looks.popleft())
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(serving.alerts_due.wait(), 0.5 if second_looks else None)

    def _patience(self) -> float:
        return LONGEST_WAIT_SECONDS if self._clients.throttle.behind else SECOND_LOOK_SECONDS

    async def _announce(self, assignment: Assignment, article: Article, backfill: AudienceBackfill) -> bool:
        """False if some users were not known yet."""
        redis, store = self._clients.redis, self._clients.alerts
        if not self._policy.is_due(article, time.time()):
            return True
        sending = f"{article.id}\n{article.updated_at!r}"  # A correction may concern other users.
        async with self.lock:
            partitions = assignment.partitions - await redis.retry(partial(store.announced, sending))
            engine, complete = self._serving.engine, backfill.complete
            if not partitions or (story := engine.story(article.id)) is None:
                return True
            holders, neighbours = assignment.audience(engine).match(story.stocks, story.vector)
            user_ids = holders + neighbours
            if partitions != assignment.partitions:
                user_ids = [user_id for user_id in user_ids if assignment.partition_of(user_id) in partitions]
            await self._alert(user_ids, article, story.key)
            if complete:
                # Only now: if the worker dies before this, the next owner goes through the users again.
                keep_seconds = 60 * self._settings.max_age_minutes + 600
                await redis.retry(partial(store.mark_announced, sending, partitions, keep_seconds))
        return complete

    async def _look_again(self, assignment: Assignment, since: float, article: Article) -> None:
        """For holders whose purchase was still on its way when the story broke."""
        engine = self._serving.engine
        current = self._serving.breaking.get(article.id) is article and self._policy.is_due(
            article, time.time()
        )
        if current and (story := engine.story(article.id)):
            holders, _ = assignment.audience(engine).match(story.stocks, story.vector)
            user_ids = assignment.published.active_since(since, holders)
            async with self.lock:
                await self._alert(user_ids, article, story.key)
        await asyncio.sleep(0)

    async def _alert(self, user_ids: Sequence[str], article: Article, story: int) -> None:
        for start in range(0, len(user_ids), ALERT_TURN):
            await self._alert_turn(user_ids[start : start + ALERT_TURN], article, story)

    async def _alert_turn(self, user_ids: Sequence[str], article: Article, story: int) -> None:
        redis, store = self._clients.redis, self._clients.alerts
        async with self._feeding:
            profiles = await self._profiles.personal(user_ids, await self._profiles.stored(user_ids))
            alerts = _worded(self._serving.engine, profiles, article)
            day, cap = self._policy.day(time.time()), self._settings.daily_cap
            verdicts = await redis.retry(partial(store.claim, list(alerts), story, article.id, day, cap))
        granted = [
            user_id for user_id, verdict in zip(alerts, verdicts, strict=True) if verdict == Verdict.SEND
        ]
        await self._producer.send(
            "alerts", [one.encode() for one in granted], [alerts[one] for one in granted]
        )
        await redis.retry(partial(store.confirm, granted, article.id))
        metrics.ALERTS.inc(len(granted))
        metrics.ALERTS_CAPPED.inc(verdicts.count(Verdict.OVER_CAP))


def _worded(engine: Engine, profiles: dict[str, bytes], article: Article) -> dict[str, bytes]:
    """Each user's alert. None, if the story has been withdrawn since it broke."""
    if not profiles or engine.story(article.id) is None:
        return {}
    reasons = engine.reasons(profiles, article.id)
    return {
        user_id: encode_alert(user_id, article, reason, engine.model.version)
        for user_id, reason in zip(profiles, reasons, strict=True)
    }
