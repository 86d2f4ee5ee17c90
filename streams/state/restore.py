"""Filling Redis from history, for `tickerfeed rebuild`. It can be repeated, and workers can be running."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from models.events.types import Activity, Article
from models.users.controls import Controls, Rule
from streams.settings import WorkerSettings
from streams.state.articles import ArticleStore
from streams.state.connection import RedisConnection
from streams.state.profiles import ProfileStore, tidy
from streams.state.published import UNKNOWN

log = logging.getLogger(__name__)

Item = TypeVar("Item")

CHUNK = 2000  # Redis serves nobody else during a script, and this many take it some 20 ms.


class Restored(NamedTuple):
    articles: int
    events: int
    duplicates: int  # Events that Redis had counted already.


def restore(
    redis_url: str,
    prefix: str,
    settings: WorkerSettings,
    *,
    rules: Iterable[Rule],
    articles: Iterable[Article],
    activity: Iterable[Activity],
) -> Restored:
    """Running workers then send a new feed to each user whose profile gained something."""

    async def run() -> Restored:
        connection, began = RedisConnection(redis_url, prefix, settings), time.time()
        try:
            counted_before = await _counted_before(connection)
            kept = await _restore_articles(ArticleStore(connection), articles)
            counts = await _restore_activity(
                ProfileStore(connection), activity, Controls(rules), counted_before
            )
            await connection.announce_restore(began)
        finally:
            await connection.close()
        return Restored(kept, *counts)

    return asyncio.run(run())


async def _counted_before(connection: RedisConnection) -> float:
    """A Redis that has been in use for long has forgotten which of the old events it counted."""
    horizon = time.time() - connection.dedupe_seconds
    if (await connection.state()).since > horizon:
        return float("-inf")
    log.warning(
        "Redis has been in use for over %g days, so older events are taken as counted: "
        "to load them too, first delete the keys that start with %s",
        connection.settings.dedupe_days,
        connection.prefix,
    )
    return horizon


async def _restore_articles(stories: ArticleStore, articles: Iterable[Article]) -> int:
    count = 0
    for chunk in _chunks(articles):
        await stories.keep(chunk)
        count += len(chunk)
    return count


async def _restore_activity(
    profiles: ProfileStore, activity: Iterable[Activity], controls: Controls, counted_before: float
) -> tuple[int, int]:
    offered = added = 0
    met: set[str] = set()
    saturated: set[str] = set()  # Loading their events would count them twice.
    for chunk in _chunks(event for event in activity if not controls.suppresses(event)):
        newcomers = {event.user_id for event in chunk} - met
        met |= newcomers
        saturated.update(await profiles.saturated(list(newcomers)))
        events = defaultdict(list)
        for event in chunk:
            if event.at > counted_before and event.user_id not in saturated:
                events[event.user_id].append(event)
        update = await profiles.update(events)
        _, rewrites = tidy(list(events), update.profiles, update.added, controls)
        await profiles.rewrite(rewrites)
        changed = [user_id.encode() for user_id, count in zip(events, update.added, strict=True) if count]
        await profiles.record_published(changed, [UNKNOWN] * len(changed))
        offered, added = offered + len(chunk), added + sum(update.added)
    if saturated:
        log.warning("%d users with over dedupe_events events in Redis were left as they are", len(saturated))
    return added, offered - added


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk
