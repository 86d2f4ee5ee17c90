"""Sharing one event loop between trades and clicks, which must not wait, and work that can.

A thread would not help: it holds the GIL for milliseconds each time the loop makes a system call.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

BUSY_SECONDS = 1.0
LONGEST_REST = 0.5


class Pace:
    def __init__(self) -> None:
        self._busy_until = 0.0
        self._behind = False

    def busy(self, *, behind: bool) -> None:
        """Note that trades or clicks are arriving, and whether faster than they are handled."""
        self._busy_until, self._behind = time.monotonic() + BUSY_SECONDS, behind

    @property
    def behind(self) -> bool:
        return self._behind and time.monotonic() < self._busy_until

    async def turns(
        self, items: Sequence[Item], size: int, share: float = 0.5
    ) -> AsyncIterator[Sequence[Item]]:
        """Slices of `items`, which may grow meanwhile. While busy, their work gets `share` of the time."""
        start = 0
        while turn := items[start : start + size]:
            start += len(turn)
            began = time.monotonic()
            yield turn
            now = time.monotonic()
            rest = min((now - began) * (1 / share - 1), LONGEST_REST)
            await asyncio.sleep(rest if now < self._busy_until else 0)
