"""Sends a recall for each alert whose story has been retracted, restricted or materially corrected."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

import msgspec

from models.alerts.history import HISTORY_SECONDS, decode_history, encode_history
from models.alerts.recalls import recall
from models.events.keys import key_of
from models.events.types import Article
from streams.alerts import metrics
from streams.clients import Clients
from streams.serving.state import ServingState

SLICE = 256  # Users handled before trades and clicks get the loop back.


@dataclass
class Recipients:
    """The users who were alerted to one story."""

    article: Article | None = None  # Its latest version, once that is known.
    user_ids: list[str] = field(default_factory=list)
    oldest_version: float = math.inf  # Of the versions that they were sent.
    first_sent: float = field(default_factory=time.time)


class RecallSender:
    """It knows the recipients from memory only. After a rebalance, `backfill` finds them in Redis again."""

    def __init__(
        self, clients: Clients, serving: ServingState, on_corrected: Callable[[Article, list[str]], None]
    ) -> None:
        """`on_corrected` is given a story's new version, and the users whose alert it has made wrong."""
        self._on_corrected = on_corrected
        self._clients, self._serving, self._producer = clients, serving, clients.producer()
        self._alerted: dict[int, Recipients] = {}  # By article key.
        self._to_check: set[int] = set()
        self._entitled: dict[str, set[int]] = {}  # By user, the alerted stories that need an entitlement.
        self._withdrawals_seen = serving.withdrawal_count

    def forget_users(self) -> None:
        self._alerted, self._to_check, self._entitled = {}, set(), {}

    def note_sent(self, article: Article, user_ids: Sequence[str]) -> None:
        recipients = self._alerted.setdefault(key_of(article.id), Recipients())
        recipients.article = recipients.article or article
        recipients.user_ids += user_ids
        recipients.oldest_version = min(recipients.oldest_version, article.updated_at)
        self._note_entitled(article, user_ids)
        expired = time.time() - HISTORY_SECONDS
        for key in list(takewhile(lambda key: self._alerted[key].first_sent < expired, self._alerted)):
            for user_id in self._entitled.keys() & self._alerted.pop(key).user_ids:
                self._entitled[user_id].discard(key)
                if not self._entitled[user_id]:
                    del self._entitled[user_id]

    def note_profiles(self, profiles: Mapping[str, bytes]) -> None:
        """These have just changed, so their users may have lost an entitlement. An empty one was erased."""
        for user_id in self._entitled.keys() & profiles.keys():
            preferences = self._serving.engine.preferences(user_id, profiles[user_id])
            for key in self._entitled.pop(user_id) & self._alerted.keys():
                recipients = self._alerted[key]
                if not recipients.article or not profiles[user_id]:
                    continue
                if preferences.entitled_to(recipients.article):
                    self._note_entitled(recipients.article, [user_id])
                else:
                    recipients.oldest_version = -math.inf
                    self._to_check.add(key)
                    self._serving.alerts_due.set()

    def _note_entitled(self, article: Article, user_ids: Iterable[str]) -> None:
        if article.entitlement:
            key = key_of(article.id)
            for user_id in user_ids:
                self._entitled.setdefault(user_id, set()).add(key)

    def note_versions(self, articles: Iterable[Article]) -> None:
        for article in articles:
            recipients = self._alerted.get(key := key_of(article.id))
            if recipients and (recipients.article is None or article.supersedes(recipients.article)):
                recipients.article = article
                self._to_check.add(key)

    async def backfill(self, user_ids: Sequence[str]) -> None:
        """Learns what these users were sent before this worker owned them."""
        histories = await self._clients.redis.retry(partial(self._clients.alerts.read, user_ids))
        now = time.time()
        for user_id, stored in histories.items():
            for past in decode_history(stored, now):
                if not past.recalled:
                    recipients = self._alerted.setdefault(past.article, Recipients())
                    recipients.user_ids.append(user_id)
                    recipients.oldest_version = min(recipients.oldest_version, past.version)
                    self._to_check.add(past.article)
        if self._to_check:
            self._serving.alerts_due.set()

    async def send_due(self) -> None:
        if self._withdrawals_seen != self._serving.withdrawal_count:
            self._withdrawals_seen = self._serving.withdrawal_count
            self._to_check |= self._alerted.keys()
        checking = {key: self._alerted[key] for key in self._to_check & self._alerted.keys()}
        self._to_check = set()
        if unknown := [key for key, recipients in checking.items() if recipients.article is None]:
            stored = await self._clients.redis.retry(partial(self._clients.stories.read, unknown))
            for key, article in zip(unknown, stored, strict=True):
                checking[key].article = checking[key].article or article
        for recipients in checking.values():
            if recipients.article:
                await self._check(recipients, recipients.article)

    async def _check(self, recipients: Recipients, article: Article) -> None:
        article = self._serving.engine.article(article.id) or article  # With the live model's links.
        self._note_entitled(article, recipients.user_ids)
        if not self._serving.controls.bars(article) and article.updated_at <= recipients.oldest_version:
            return
        user_ids, recipients.user_ids, recipients.oldest_version = recipients.user_ids, [], article.updated_at
        for start in range(0, len(user_ids), SLICE):
            standing = await self._recall(user_ids[start : start + SLICE], article)
            recipients.user_ids += standing

    async def _recall(self, user_ids: Sequence[str], article: Article) -> list[str]:
        """Returns the users whose alert still stands."""
        redis, store = self._clients.redis, self._clients.alerts
        stored, now = await redis.retry(partial(store.read, user_ids)), time.time()
        histories = {user_id: decode_history(history, now) for user_id, history in stored.items()}
        unentitled = await self._unentitled(user_ids, article) if article.entitlement else set()
        recalls = [
            each
            for user_id, history in histories.items()
            for each in recall(
                user_id, history, article, self._serving.controls, entitled=user_id not in unentitled
            )
        ]
        # Sent before it is recorded, so that a crash in between repeats a recall and loses none.
        keys = [each.user_id.encode() for each in recalls]
        await self._producer.send("recalls", keys, list(map(msgspec.json.encode, recalls)))
        changed = {each.user_id: encode_history(histories[each.user_id]) for each in recalls}
        recorded = set(await redis.retry(partial(store.replace, stored, changed)))
        metrics.RECALLS.inc(len(recalls))
        if corrected := [each.user_id for each in recalls if each.cause == "corrected"]:
            self._on_corrected(article, corrected)
        return [user_id for user_id, history in histories.items() if history and user_id not in recorded]

    async def _unentitled(self, user_ids: Sequence[str], article: Article) -> set[str]:
        profiles = await self._clients.redis.retry(partial(self._clients.profiles.read, user_ids))
        return {
            user_id
            for user_id, profile in zip(user_ids, profiles, strict=True)
            if not self._serving.engine.preferences(user_id, profile).entitled_to(article)
        }
