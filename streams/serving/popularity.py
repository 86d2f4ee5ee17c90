"""What is being read. Each worker sees its own users' clicks, and learns everybody's through Redis."""

import asyncio
from collections.abc import Sequence
from functools import partial

from models.users.reads import first_reads
from streams.clients import Clients
from streams.serving.state import ServingState

POLL_SECONDS = 1.0


class PopularitySync:
    def __init__(self, clients: Clients, serving: ServingState) -> None:
        self._clients, self._serving = clients, serving
        self._unshared = bytearray()
        self._position = b"0"

    def note(self, user_ids: Sequence[str], profiles: Sequence[bytes], added: Sequence[int]) -> None:
        """`added[i]` facts at the end of `profiles[i]` are new."""
        controls = self._serving.controls
        if controls.limits_users:
            added = [
                0 if controls.opted_out(one) else count for one, count in zip(user_ids, added, strict=True)
            ]
        self._unshared += first_reads(profiles, added)

    async def exchange(self) -> None:
        redis, stories = self._clients.redis, self._clients.stories
        if reads := bytes(self._unshared):
            self._unshared.clear()
            await redis.retry(partial(stories.add_reads, reads))
        while True:
            self._position, entries = await redis.retry(partial(stories.reads_after, self._position))
            if not entries:
                return
            self._serving.engine.add_reads(b"".join(entries))

    async def keep_exchanging(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.exchange()
