"""Sharing one event loop between trades and clicks, which must not wait, and work that can.

A thread would not help: it holds the GIL for milliseconds each time the loop makes a system call.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

BUSY_SECONDS = 1.0
LONGEST_REST = 0.5
MOST_CREDIT = 0.05
CHORES_SHARE = 0.1


@dataclass
class _Allowance:
    share: float
    due: float = 0.0  # When the next turn may begin.

    def charge(self, began: float, now: float) -> None:
        # A rest ends late if it ends during a batch, and the next turns make up for that.
        self.due = min(max(self.due, began - MOST_CREDIT) + (now - began) / self.share, now + LONGEST_REST)


class Pace:
    def __init__(self) -> None:
        self._busy_until = 0.0
        self._behind = False
        self._chores = _Allowance(CHORES_SHARE)

    def busy(self, *, behind: bool) -> None:
        """Note that trades or clicks are arriving, and whether faster than they are handled."""
        self._busy_until, self._behind = time.monotonic() + BUSY_SECONDS, behind

    @property
    def behind(self) -> bool:
        return self._behind and time.monotonic() < self._busy_until

    def turns(self, items: Sequence[Item], size: int, share: float = 0.5) -> AsyncIterator[Sequence[Item]]:
        """Slices of `items`, which may grow meanwhile. While busy, their work gets `share` of the time."""
        return self._turns(items, size, _Allowance(share))

    def chores(self, items: Sequence[Item], size: int) -> AsyncIterator[Sequence[Item]]:
        """As `turns`, for long work that has no deadline. All of it together has one small share."""
        return self._turns(items, size, self._chores)

    async def _turns(
        self, items: Sequence[Item], size: int, allowance: _Allowance
    ) -> AsyncIterator[Sequence[Item]]:
        start = 0
        while turn := items[start : start + size]:
            start += len(turn)
            began = time.monotonic()
            yield turn
            allowance.charge(began, now := time.monotonic())
            await asyncio.sleep(allowance.due - now if now < self._busy_until else 0)
