"""The stories that are due their alerts, most important first."""

import heapq
import time
from collections import deque
from itertools import count
from typing import NamedTuple

from models.events.types import Article

SECOND_LOOK_SECONDS = 3.0  # Then a story is matched again, with the users who have changed since.


class AlertJob(NamedTuple):
    importance: float
    article: Article
    since: int = 0  # Only users indexed after this revision of the audience. 0 is the first look.
    user_ids: list[str] | None = None  # Those who are left, once the audience has been searched.


class AlertQueue:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, AlertJob]] = []
        self._later: deque[tuple[float, AlertJob]] = deque()
        self._order = count()

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def seconds_to_wait(self) -> float | None:
        """Until `pop` has a job, or None if it never will without a `push`."""
        if self._heap:
            return 0
        return max(self._later[0][0] - time.monotonic(), 0) if self._later else None

    def push(self, job: AlertJob) -> None:
        heapq.heappush(self._heap, (-job.importance, next(self._order), job))

    def push_later(self, job: AlertJob) -> None:
        self._later.append((time.monotonic() + SECOND_LOOK_SECONDS, job))

    def pop(self) -> AlertJob | None:
        while self._later and self._later[0][0] <= time.monotonic():
            self.push(self._later.popleft()[1])
        return heapq.heappop(self._heap)[2] if self._heap else None
