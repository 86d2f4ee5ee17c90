"""What is being read. Each worker sees its own users' clicks, and learns everybody's through Redis."""

import asyncio
from collections.abc import Sequence
from functools import partial

from models.users.reads import first_reads
from streams.serving.live import Live
from streams.setup import Servers

POLL_SECONDS = 1.0


class Heat:
    def __init__(self, servers: Servers, live: Live) -> None:
        self._servers, self._live = servers, live
        self._unshared = bytearray()
        self._position = b"0"

    def note(self, user_ids: Sequence[str], profiles: Sequence[bytes], added: Sequence[int]) -> None:
        """`added[i]` facts at the end of `profiles[i]` are new."""
        controls = self._live.controls
        if controls.limits_users:
            added = [
                0 if controls.opted_out(one) else count for one, count in zip(user_ids, added, strict=True)
            ]
        self._unshared += first_reads(profiles, added)

    async def exchange(self) -> None:
        redis, stories = self._servers.redis, self._servers.stories
        if reads := bytes(self._unshared):
            self._unshared.clear()
            await redis.insist(partial(stories.add_reads, reads))
        while True:
            self._position, entries = await redis.insist(partial(stories.reads_after, self._position))
            if not entries:
                return
            self._live.engine.add_reads(b"".join(entries))

    async def keep_exchanging(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.exchange()
