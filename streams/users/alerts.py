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
from streams import metrics
from streams.serving.live import Live
from streams.setup import Servers, Setup
from streams.state.stories import Verdict
from streams.users.loading import Users
from streams.users.tenure import Tenure

CENSUS_TURN, CENSUS_SHARE = 128, 0.25
ALERT_TURN = 256
SECOND_LOOK_SECONDS, LONGEST_WAIT_SECONDS = 3.0, 60.0


class Alerter:
    def __init__(self, setup: Setup, servers: Servers, live: Live, feeding: asyncio.Lock) -> None:
        """While `feeding` is held no profile changes, so none that was just read is already erased."""
        self.lock = asyncio.Lock()  # Held for a whole story, so that a clean handover repeats no alert.
        self._servers, self._live, self._feeding, self._settings = servers, live, feeding, setup.alerts
        self._policy = AlertPolicy(setup.alerts, setup.market_time_zone)
        self._users = Users(servers, live)
        self._outbox = servers.outbox()

    async def follow_stories(self, tenure: Tenure) -> None:
        live, counted = self._live, None
        handled: dict[str, Article] = {}
        second_looks: deque[tuple[float, Article]] = deque()
        while self._settings.daily_cap and tenure.partitions:
            live.alerts_due.clear()
            if counted != live.engine.model.version:
                counted = await self._census(tenure)
            elif waiting := [one for one in live.breaking.values() if handled.get(one.id) is not one]:
                handled = {id_: one for id_, one in handled.items() if id_ in live.breaking}
                async for (article,) in self._servers.pace.turns(waiting, 1):
                    began = time.time()
                    if not await self._announce(tenure, article, counted):
                        break
                    handled[article.id] = article
                    second_looks.append((began, article))
            elif second_looks and time.time() > second_looks[0][0] + self._patience():
                await self._look_again(tenure, *second_looks.popleft())
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(live.alerts_due.wait(), 0.5 if second_looks else None)

    def _patience(self) -> float:
        return LONGEST_WAIT_SECONDS if self._servers.pace.behind else SECOND_LOOK_SECONDS

    async def _census(self, tenure: Tenure) -> str | None:
        """Puts every user into the live model's audience. Returns its version, or None if a swap cut in."""
        engine = self._live.engine
        async for turn in self._servers.pace.turns(
            list(tenure.published.user_ids), CENSUS_TURN, CENSUS_SHARE
        ):
            async with self._feeding:
                profiles = await self._known(turn)
                if engine is not self._live.engine:
                    return None
                readers = engine.readers(list(profiles), list(profiles.values()))
                tenure.audience(engine).update(list(profiles), readers.vectors, readers)
        return engine.model.version

    async def _announce(self, tenure: Tenure, article: Article, version: str | None) -> bool:
        """False if it has to wait, because the audience is no longer that of the model `version`."""
        redis, stories = self._servers.redis, self._servers.stories
        if not self._policy.is_due(article, time.time()):
            return True
        sending = f"{article.id}\n{article.updated_at!r}"  # A correction may concern other users.
        async with self.lock:
            partitions = tenure.partitions - await redis.insist(partial(stories.announced, sending))
            engine = self._live.engine
            if engine.model.version != version:
                return False
            if not partitions or (story := engine.story(article.id)) is None:
                return True
            holders, neighbours = tenure.audience(engine).match(story.stocks, story.vector)
            user_ids = holders + neighbours
            if partitions != tenure.partitions:
                user_ids = [user_id for user_id in user_ids if tenure.partition_of(user_id) in partitions]
            await self._alert(user_ids, article, story.key, sending)
            # Only now: if the worker dies before this, the next owner sends the same alerts again.
            keep_seconds = 60 * self._settings.max_age_minutes + 600
            await redis.insist(partial(stories.mark_announced, sending, partitions, keep_seconds))
        return True

    async def _look_again(self, tenure: Tenure, since: float, article: Article) -> None:
        """For holders whose purchase was still on its way when the story broke."""
        engine = self._live.engine
        current = self._live.breaking.get(article.id) is article and self._policy.is_due(article, time.time())
        if current and (story := engine.story(article.id)):
            holders, _ = tenure.audience(engine).match(story.stocks, story.vector)
            user_ids = tenure.published.active_since(since, holders)
            async with self.lock:
                await self._alert(user_ids, article, story.key, f"{article.id}\n{since!r}")
        await asyncio.sleep(0)

    async def _alert(self, user_ids: Sequence[str], article: Article, story: int, sending: str) -> None:
        for start in range(0, len(user_ids), ALERT_TURN):
            await self._alert_turn(user_ids[start : start + ALERT_TURN], article, story, sending)

    async def _alert_turn(self, user_ids: Sequence[str], article: Article, story: int, sending: str) -> None:
        async with self._feeding:
            profiles = await self._known(user_ids)
            alerts = _worded(self._live.engine, profiles, article)
            day, cap = self._policy.day(time.time()), self._settings.daily_cap
            verdicts = await self._servers.redis.insist(
                partial(self._servers.stories.claim, list(alerts), story, sending, day, cap)
            )
        granted = [
            user_id for user_id, verdict in zip(alerts, verdicts, strict=True) if verdict == Verdict.SEND
        ]
        await self._outbox.send("alerts", [one.encode() for one in granted], [alerts[one] for one in granted])
        metrics.ALERTS.inc(len(granted))
        metrics.ALERTS_CAPPED.inc(verdicts.count(Verdict.OVER_CAP))

    async def _known(self, user_ids: Sequence[str]) -> dict[str, bytes]:
        """The profiles of those who have one and have not opted out."""
        profiles, controls = await self._users.load(user_ids), self._live.controls
        return {
            user_id: profile
            for user_id, profile in zip(user_ids, profiles, strict=True)
            if profile and not controls.opted_out(user_id)
        }


def _worded(engine: Engine, profiles: dict[str, bytes], article: Article) -> dict[str, bytes]:
    """Each user's alert. None, if the story has been withdrawn since it broke."""
    if not profiles or engine.story(article.id) is None:
        return {}
    reasons = engine.reasons(engine.readers(list(profiles), list(profiles.values())), article.id)
    return {
        user_id: encode_alert(user_id, article, reason, engine.model.version)
        for user_id, reason in zip(profiles, reasons, strict=True)
    }
