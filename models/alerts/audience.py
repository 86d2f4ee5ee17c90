"""Whom a story matters to, among one worker's users. It is tied to one model at a time."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from models.alerts.holders import Holders
from models.alerts.neighbours import Neighbours
from models.alerts.settings import AlertSettings
from models.arrays import Floats, Indices


class Holdings(Protocol):
    """User i of a batch holds the entities `held[held_starts[i]:held_starts[i + 1]]`."""

    @property
    def held_starts(self) -> Indices: ...
    @property
    def held(self) -> Indices: ...


class Audience:
    """Each user has a row in two indexes. A removed user's row is used again."""

    def __init__(self, dim: int, settings: AlertSettings) -> None:
        self._settings = settings
        self._holders, self._neighbours = Holders(), Neighbours(dim)
        self._rows: dict[str, int] = {}
        self._ids = np.empty(0, object)
        self._freed: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def update(self, user_ids: Sequence[str], vectors: Floats, holdings: Holdings) -> None:
        """Add users, or replace what is known of them. `vectors` is (users, dim), each unit or zero."""
        known = self._rows
        rows = np.array([known[id_] if id_ in known else self._admit(id_) for id_ in user_ids], np.int32)
        self._neighbours.put(rows, vectors)
        self._holders.put(rows, holdings.held_starts, holdings.held)

    def remove(self, user_ids: Iterable[str]) -> None:
        rows = np.array([self._rows.pop(id_) for id_ in user_ids if id_ in self._rows], np.int32)
        self._neighbours.clear(rows)
        self._holders.clear(rows)
        self._ids[rows] = None
        self._freed += rows.tolist()

    def carry_over(self, dim: int, entities: Indices) -> None:
        """To another model, in which entity i is `entities[i]`, or -1. Holdings stay, and vectors go."""
        self._holders.renumber(entities)
        self._neighbours = self._neighbours.emptied(dim)

    def match(self, stocks: Indices, vector: Floats) -> tuple[list[str], list[str]]:
        """The holders of the stocks that a story is about, and the other users close to its unit vector."""
        holders = self._holders.of(stocks)
        close = self._neighbours.within(vector, self._settings.min_cosine)
        others = close[np.searchsorted(holders, close) == np.searchsorted(holders, close, "right")]
        return self._ids[holders].tolist(), self._ids[others].tolist()

    def _admit(self, user_id: str) -> int:
        row = self._freed.pop() if self._freed else len(self._rows)
        if row == len(self._ids):
            extra = row // 4 + 256
            self._ids = np.concatenate((self._ids, np.empty(extra, object)))
            self._neighbours.grow(extra)
            self._holders.grow(extra)
        self._rows[user_id], self._ids[row] = row, user_id
        return row
