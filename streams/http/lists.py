"""The one place where lists of stories are ranked and encoded for HTTP."""

import time

from models.ranking.request import Request
from streams.feeds.encoding import FeedEncoder
from streams.http.backend import Backend, live_engine


class ListServer:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._encoder = backend, FeedEncoder()

    def _serve(self, request: Request) -> list[bytes]:
        """Every list that a route gives passes through here."""
        feeds, seq = live_engine(self._backend).recommend(request), time.time_ns() // 1000
        return self._encoder.encode(feeds, seq)

    async def feed(self, user_id: str) -> bytes:
        return self._serve(Request({user_id: await self._backend.profile(user_id)}))[0]
