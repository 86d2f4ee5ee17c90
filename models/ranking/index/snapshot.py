"""The window of live articles at one moment."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, Self, TypeVar, cast

import numpy as np

from models.arrays import Floats, Indices
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.popularity import Popularity

Result = TypeVar("Result")


class Memo:
    """Lets stages share work that depends only on this object."""

    def cached(self, compute: Callable[[Self], Result]) -> Result:
        """`compute(self)`, worked out once."""
        results = vars(self).setdefault("_results", {})  # Through vars(), so that a frozen class can have it.
        if compute not in results:
            results[compute] = compute(self)
        return cast(Result, results[compute])


class Pin(NamedTuple):
    row: int
    stock: int  # The entity whose holders it is for, or -1 for everyone.


class WindowSnapshot(Memo):
    """Requests share one until an article, a read or the clock changes it, so stages cache work on it."""

    def __init__(
        self, index: ArticleIndex, popularity: Popularity, now: float, pins: Sequence[Pin] = ()
    ) -> None:
        self.pins = pins  # The latest first.
        self.index, self.popularity, self.now = index, popularity, now
        self.live: Indices = index.window[index.entries["live"][index.window]]  # Rows, newest first.

    @cached_property
    def places(self) -> Indices:
        """For each row of the index, its place in `live`, or -1."""
        places = np.full(len(self.index.entries), -1, np.int32)
        places[self.live] = np.arange(len(self.live), dtype=np.int32)
        return places

    def recency(self) -> Floats:
        """For each live article: 1 when it is new, a half after a day, and never 0."""
        days = np.maximum(self.now - self.index.entries["published"][self.live], 0) / 86400
        recency: Floats = (1 / (1 + days)).astype(np.float32)
        return recency
