"""Sends this worker's users their alerts, a slice of one story's audience at a time."""

import asyncio
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from models.alerts.dispatch import AlertDispatcher
from models.alerts.history import decode_history, encode_history
from models.alerts.policy import AlertPolicy, Verdict
from models.events.keys import key_of
from models.events.types import Article
from streams.alerts import metrics
from streams.alerts.audience import AudienceUpdater
from streams.alerts.queue import AlertJob, AlertQueue
from streams.alerts.recalls import SLICE, RecallSender
from streams.clients import Clients, WorkerConfig
from streams.runtime.metrics import ALERTS
from streams.serving.profiles import ProfileLoader
from streams.serving.state import ServingState
from streams.state.published import PublishedFeeds

log = logging.getLogger(__name__)

RENAME_CHECK_SECONDS = 5.0
BACKFILL_SLICE = 512


class AlertSender:
    def __init__(self, config: WorkerConfig, clients: Clients, serving: ServingState) -> None:
        self._clients, self._serving, self._producer = clients, serving, clients.producer()
        self._policy = AlertPolicy(config.alerts, config.market_time_zone)
        self._profiles = ProfileLoader(clients, serving)
        self._sending = asyncio.Lock()
        self._recalls = RecallSender(clients, serving, self._enqueue_replacement)
        self._forget_users()
        metrics.ALERT_BACKLOG.set_function(lambda: len(self._queue))

    async def release_users(self) -> None:
        """Waits for the slice in hand, so that a clean handover repeats no alert."""
        async with self._sending:
            self._forget_users()

    def _forget_users(self) -> None:
        self._dispatcher, self._queue, self._backfilled = AlertDispatcher(self._policy), AlertQueue(), False
        self.audience = AudienceUpdater(self._dispatcher, self._serving, self._profiles)
        self._recalls.forget_users()

    def note_profiles(self, profiles: Mapping[str, bytes]) -> None:
        """These users' profiles have just changed."""
        self.audience.note(profiles)
        self._recalls.note_profiles(profiles)

    async def backfill(self, published: PublishedFeeds) -> None:
        """Reads every user of a new assignment. Meanwhile, fresh stories go to each user as they are read."""
        indexed = vectors_from = None
        while True:
            self._serving.backfill_due.clear()
            wanted = self._dispatcher.index_version(self._serving.engine)
            model = self._serving.engine.model.version
            if wanted != indexed:
                await self._read_users(published.user_ids.tolist(), recalls=indexed is None)
            elif model != vectors_from and (user_ids := self._dispatcher.audience_of_all.user_ids()):
                await self._read_users(user_ids, recalls=False)
            indexed, vectors_from = wanted, model
            with suppress(TimeoutError):  # Nothing signals that the time of an announced rename has come.
                await asyncio.wait_for(self._serving.backfill_due.wait(), RENAME_CHECK_SECONDS)

    async def _read_users(self, everyone: Sequence[str], *, recalls: bool) -> None:
        self._backfilled, began = False, time.monotonic()
        self._enqueue(self._serving.engine.articles())
        self._serving.alerts_due.set()
        for start in range(0, len(everyone), BACKFILL_SLICE):
            async with self._clients.throttle.low_priority():
                user_ids = everyone[start : start + BACKFILL_SLICE]
                if recalls:
                    await self._recalls.backfill(user_ids)
                await self.audience.backfill(user_ids)
        self._backfilled = True
        log.info("reading %d profiles for alerts took %.1f s", len(everyone), time.monotonic() - began)

    async def wait_for_work(self) -> None:
        if (seconds := self._queue.seconds_to_wait) == 0:
            await asyncio.sleep(0)
        else:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._serving.alerts_due.wait(), seconds)
        self._serving.alerts_due.clear()
        articles = self._serving.take_new_articles()
        self._recalls.note_versions(articles)
        self._enqueue(articles)

    async def send_recalls(self) -> None:
        async with self._sending:
            await self._recalls.send_due()

    async def send_most_important(self) -> None:
        """One slice only, so that a more important story can go ahead of the rest of this one."""
        async with self._sending:
            if (job := self._queue.pop()) is None or not (article := self._current(job.article)):
                return
            user_ids = self._search(job) if job.user_ids is None else job.user_ids
            left = user_ids[SLICE:] + (await self._send(article, user_ids[:SLICE]) if user_ids else [])
            if left:
                self._queue.push(job._replace(user_ids=left))

    def _enqueue(self, articles: Iterable[Article]) -> None:
        engine, now = self._serving.engine, time.time()
        for article in articles:
            if (importance := self._dispatcher.due_importance(engine, article, now)) is not None:
                self._queue.push(AlertJob(importance, article))

    def _enqueue_replacement(self, article: Article, user_ids: list[str]) -> None:
        if story := self._serving.engine.story(article.id):
            self._queue.push(AlertJob(story.importance, article, user_ids=user_ids))

    def _current(self, article: Article) -> Article | None:
        """None if it is too old by now, or has a later version, which has a job of its own."""
        held = self._serving.engine.article(article.id)
        fresh = self._policy.is_fresh(max(article.published_at, article.updated_at), time.time())
        return held if held and fresh and held.updated_at == article.updated_at else None

    def _search(self, job: AlertJob) -> list[str]:
        self.audience.flush()
        # A holder's purchase may still be on its way, or their profile not read yet.
        if not job.since or not self._backfilled or self._clients.throttle.behind:
            self._queue.push_later(job._replace(since=self._dispatcher.revision))
        return self._dispatcher.candidates(self._serving.engine, job.article, job.since)

    async def _send(self, article: Article, user_ids: Sequence[str]) -> list[str]:
        """Returns the users to try again, because another worker changed their history meanwhile."""
        redis, store, key = self._clients.redis, self._clients.alerts, key_of(article.id)
        stored = await redis.retry(partial(store.read, user_ids))
        loaded = zip(user_ids, await self._profiles.load(user_ids), strict=True)
        profiles, now = {user_id: profile for user_id, profile in loaded if profile}, time.time()
        histories = {user_id: decode_history(stored[user_id], now) for user_id in profiles}
        verdicts = self._dispatcher.decide(self._serving.engine, article, profiles, histories, now)
        metrics.count_held(verdicts.values())

        # With these is any alert that a worker recorded and then died before the brokers had it.
        unsent = {
            user_id: past
            for user_id, verdict in verdicts.items()
            if verdict in (Verdict.SEND, Verdict.SENT)
            for past in histories[user_id]
            if past.article == key and not (past.delivered or past.recalled)
        }
        if not unsent:
            return []
        # Recorded first, so that neither a crash nor a second worker can exceed the cap or repeat a thread.
        claims = {user_id: encode_history(histories[user_id]) for user_id in unsent}
        claimed = await redis.retry(partial(store.replace, stored, claims))
        alerts = [msgspec.json.encode(unsent[user_id].alert) for user_id in claimed]
        await self._producer.send("alerts", [user_id.encode() for user_id in claimed], alerts)
        for user_id in claimed:
            unsent.pop(user_id).delivered = True
        delivered = {user_id: encode_history(histories[user_id]) for user_id in claimed}
        await redis.retry(partial(store.replace, claims, delivered))
        self._recalls.note_sent(article, claimed)
        ALERTS.inc(len(claimed))
        metrics.STORY_TO_ALERT.observe([max(time.time() - article.updated_at, 0)] * len(claimed))
        return list(unsent)
