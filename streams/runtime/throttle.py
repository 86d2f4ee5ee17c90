"""Sharing one event loop between trades and clicks, which must not wait, and work that can.

A thread alone would not help: it takes the GIL each time the loop makes a system call.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

BUSY_SECONDS = 1.0  # Background work is throttled for this long after a trade or click.
LONGEST_REST = 0.5
MOST_CREDIT = 0.05  # Seconds of unused time that later slices may claim.
LOW_PRIORITY_SHARE = 0.1
THREAD_SHARE = 0.25


@dataclass
class TimeShare:
    """Spaces out slices of work so that they take `share` of the time."""

    share: float
    due: float = 0.0  # When the next slice may begin.

    def rest_after(self, began: float, now: float) -> float:
        # A rest ends late if it ends during a batch, and the next slices make up for that.
        self.due = min(max(self.due, began - MOST_CREDIT) + (now - began) / self.share, now + LONGEST_REST)
        return self.due - now


class BackgroundThrottle:
    """Cuts background work into short slices, and sleeps between them while users' events are arriving."""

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
        while part := items[start : start + size]:
            start += len(part)
            began = time.monotonic()
            yield part
            await self._rest(allowance, began)

    @asynccontextmanager
    async def low_priority(self) -> AsyncIterator[None]:
        """One slice of long work that has no deadline. All such work together has one small share."""
        began = time.monotonic()
        yield
        await self._rest(self._low_priority, began)

    def pause_for_thread(self, hurry_at: float) -> Callable[[], None]:
        """What a thread calls between the steps of its work. While busy, and until `hurry_at`, it sleeps.

        A running thread holds the GIL half the time. The pauses let the loop catch up after each step.
        """
        allowance, began = TimeShare(THREAD_SHARE), time.monotonic()

        def pause() -> None:
            nonlocal began
            now = time.monotonic()
            rest = min(allowance.rest_after(began, now), hurry_at - now)
            if rest > 0 and now < self._busy_until:
                time.sleep(rest)
            began = time.monotonic()

        return pause

    async def _rest(self, allowance: TimeShare, began: float) -> None:
        rest = allowance.rest_after(began, now := time.monotonic())
        await asyncio.sleep(rest if now < self._busy_until else 0)
