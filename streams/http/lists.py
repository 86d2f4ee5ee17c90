"""The one place where lists of stories are ranked and encoded for HTTP.

Requests that arrive while a batch waits for Redis form the next batch. They share one read of profiles, and
those that ask for the same list share one run of the pipeline.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct, json

from models.arrays import Floats
from models.ranking.feeds import Feeds
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.paging import EarlierPagesFilter, PagePosition
from models.ranking.request import Filter, Request
from streams.feeds.encoding import FeedEncoder, feed_id
from streams.http.backend import Backend, live_engine
from streams.http.cursors import encode_cursor

ANONYMOUS = ""  # The user id of a request that names none. No event may have it.
LARGEST_BATCH = 256  # Requests. Trades and clicks get a turn between batches.
FIRST_PAGE = PagePosition()


class ListQuery(NamedTuple):
    """A page of a list, for any user."""

    surface: str
    size: int | None = None
    filters: tuple[Filter, ...] = ()
    relevance: Callable[[WindowSnapshot], Floats] | None = None
    newest_first: bool = False
    position: PagePosition = FIRST_PAGE
    variant: str | None = None


class _Waiter(NamedTuple):
    user_id: str
    query: ListQuery
    scope: bytes
    body: asyncio.Future[bytes]


class ListServer:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._encoder = backend, FeedEncoder()
        self._waiting: list[_Waiter] = []
        self._answering: asyncio.Task[None] | None = None

    async def page(self, user_id: str, query: ListQuery, scope: bytes) -> bytes:
        """A StoryPage, whose cursor is for that `scope`."""
        loop = asyncio.get_running_loop()
        self._waiting.append(_Waiter(user_id, query, scope, loop.create_future()))
        if self._answering is None or self._answering.done():
            self._answering = loop.create_task(self._answer_all())
        body = await self._waiting[-1].body
        await self._record(query.surface, user_id, body)
        return body

    async def record_items(self, surface: str, user_id: str, items: Sequence[Struct]) -> None:
        """For the audit trail, of an answer that is not a StoryPage."""
        model, list_id = live_engine(self._backend).model.version, feed_id(user_id, time.time_ns())
        body = json.encode({"user_id": user_id, "feed_id": list_id, "model": model, "items": items})
        await self._record(surface, user_id, body)

    async def _record(self, surface: str, user_id: str, body: bytes) -> None:
        if user_id != ANONYMOUS:
            await self._backend.record_served(user_id, b'{"surface":"%b",%b' % (surface.encode(), body[1:]))

    def serve(self, request: Request) -> tuple[Feeds, int]:
        """Every list of stories that a route gives passes through here. Gives its `seq` too."""
        return live_engine(self._backend).recommend(request), time.time_ns() // 1000

    async def profiles(self, user_ids: set[str]) -> dict[str, bytes]:
        """Ready for the engine until the next await."""
        named = list(user_ids - {ANONYMOUS})
        profiles = await self._backend.profiles(named) if named else []
        return dict.fromkeys(user_ids, b"") | dict(zip(named, profiles, strict=True))

    async def _answer_all(self) -> None:
        while batch := self._waiting[:LARGEST_BATCH]:
            del self._waiting[:LARGEST_BATCH]
            try:
                await self._answer(batch)
            except Exception as error:  # Each request's own handler reports it.
                for waiter in batch:
                    if not waiter.body.done():
                        waiter.body.set_exception(error)
            await asyncio.sleep(0)

    async def _answer(self, batch: list[_Waiter]) -> None:
        profiles = await self.profiles({waiter.user_id for waiter in batch})
        groups: defaultdict[ListQuery, list[_Waiter]] = defaultdict(list)
        experiments = live_engine(self._backend).experiments
        for waiter in batch:
            query = waiter.query
            if query.surface == "feed" and (variant := experiments.variant_of(waiter.user_id)):
                query = query._replace(variant=variant)
            groups[query].append(waiter)
        for query, waiters in groups.items():
            for waiter, body in zip(waiters, self._pages(query, waiters, profiles), strict=True):
                if not waiter.body.done():
                    waiter.body.set_result(body)

    def _pages(self, query: ListQuery, waiters: list[_Waiter], profiles: dict[str, bytes]) -> list[bytes]:
        position = query.position
        request = Request(
            {waiter.user_id: profiles[waiter.user_id] for waiter in waiters},
            query.surface,
            query.size,
            (*query.filters, EarlierPagesFilter(position)) if position.shown else query.filters,
            variant=query.variant,
            relevance=query.relevance,
            newest_first=query.newest_first or position.is_full,
            paged=True,
        )
        feeds, seq = self.serve(request)
        assert feeds.more is not None
        records, places = self._encoder.encode(feeds, seq), {id_: i for i, id_ in enumerate(request.users)}
        pages = []
        for waiter in waiters:
            user, cursor = places[waiter.user_id], b"null"
            if feeds.more[user]:
                rows = feeds.rows[user]
                after = position.after(
                    feeds.index.entries, rows[rows >= 0], newest_first=request.newest_first
                )
                cursor = b'"%b"' % encode_cursor(after, waiter.scope)
            pages.append(b'%b,"next":%b}' % (records[user][:-1], cursor))
        return pages
