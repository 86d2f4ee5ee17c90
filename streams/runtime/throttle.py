"""Sharing one event loop between trades and clicks, which must not wait, and work that can.

A thread alone would not help: it takes the GIL each time the loop makes a system call.
"""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

BUSY_SECONDS = 1.0
LONGEST_REST = 0.5
MOST_CREDIT = 0.05
LOW_PRIORITY_SHARE = 0.1
THREAD_TURN, THREAD_REST = 0.002, 0.008


@dataclass
class TimeShare:
    share: float
    due: float = 0.0  # When the next turn may begin.

    def rest_after(self, began: float, now: float) -> float:
        # A rest ends late if it ends during a batch, and the next turns make up for that.
        self.due = min(max(self.due, began - MOST_CREDIT) + (now - began) / self.share, now + LONGEST_REST)
        return self.due - now


class BackgroundThrottle:
    def __init__(self) -> None:
        self._busy_until = 0.0
        self._behind = False
        self._low_priority = TimeShare(LOW_PRIORITY_SHARE)

    def busy(self, *, behind: bool) -> None:
        """Note that trades or clicks are arriving, and whether faster than they are handled."""
        self._busy_until, self._behind = time.monotonic() + BUSY_SECONDS, behind

    @property
    def behind(self) -> bool:
        return self._behind and time.monotonic() < self._busy_until

    async def slices(
        self, items: Sequence[Item], size: int, share: float = 0.5
    ) -> AsyncIterator[Sequence[Item]]:
        """Slices of `items`, which may grow meanwhile. While busy, their work gets `share` of the time."""
        start, allowance = 0, TimeShare(share)
        while turn := items[start : start + size]:
            start += len(turn)
            began = time.monotonic()
            yield turn
            await self._rest(allowance, began)

    @asynccontextmanager
    async def low_priority(self) -> AsyncIterator[None]:
        """One turn of long work that has no deadline. All such work together has one small share."""
        began = time.monotonic()
        yield
        await self._rest(self._low_priority, began)

    async def in_thread(self, work: Callable[[], Item], hurry_at: float) -> Item:
        """For work that cannot be cut into turns. While busy, and until `hurry_at`, it rests between calls.

        Left alone, the thread would hold the GIL half the time, and the loop would fall behind.
        """
        due = 0.0

        def rest(*_: object) -> None:
            nonlocal due
            if (now := time.monotonic()) > min(self._busy_until, hurry_at):
                sys.setprofile(None)
            elif now > due:
                time.sleep(THREAD_REST)
                due = time.monotonic() + THREAD_TURN

        def paced() -> Item:
            sys.setprofile(rest)  # The one hook that Python calls often, in this thread only.
            try:
                return work()
            finally:
                sys.setprofile(None)

        return await asyncio.to_thread(paced)

    async def _rest(self, allowance: TimeShare, began: float) -> None:
        rest = allowance.rest_after(began, now := time.monotonic())
        await asyncio.sleep(rest if now < self._busy_until else 0)
