"""An index of one worker's users, to find those whom a story may concern without reading every profile."""

from collections.abc import Iterable, Sequence

import numpy as np

from models.alerts.holders import HolderIndex
from models.alerts.vectors import VectorIndex
from models.arrays import Floats, Indices, Keys


class Audience:
    """Holdings are indexed by symbol, so they outlive a model. Vectors belong to one model.

    It may find a user who does not match after all, so the caller checks each against their profile.
    """

    def __init__(self) -> None:
        self.revision = 0  # Rises with each update.
        self._holders = HolderIndex()
        self._vectors: VectorIndex | None = None
        self._rows: dict[str, int] = {}
        self._ids = np.empty(0, object)
        self._revisions = np.zeros(0, np.int64)  # When each row was last updated.
        self._freed: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def user_ids(self) -> list[str]:
        return list(self._rows)

    def put_holdings(self, user_ids: Sequence[str], starts: Indices, symbols: Keys) -> None:
        """Adds users or replaces their holdings. User i has the keys `symbols[starts[i]:starts[i + 1]]`."""
        self._holders.put(self._touch(user_ids), starts, _shortened(symbols))

    def put_vectors(self, user_ids: Sequence[str], vectors: Floats) -> None:
        """`vectors` is (users, dim), each unit or zero."""
        self._vectors = self._vectors or VectorIndex(vectors.shape[1])
        self._vectors.put(self._touch(user_ids), vectors)

    def drop_vectors(self) -> None:
        self._vectors = None

    def remove(self, user_ids: Iterable[str]) -> None:
        rows = np.array([self._rows.pop(id_) for id_ in user_ids if id_ in self._rows], np.int32)
        if not len(rows):
            return
        if self._vectors:
            self._vectors.clear(rows)
        self._holders.clear(rows)
        self._ids[rows] = None
        self._freed += rows.tolist()

    def match(self, symbols: Keys, vector: Floats, min_cosine: float, since: int = 0) -> list[str]:
        """The holders of the symbols, then others close to the unit vector, if updated after `since`."""
        rows = self._holders.of(_shortened(symbols))
        if self._vectors:
            close = self._vectors.within(vector, min_cosine)
            others = close[np.searchsorted(rows, close) == np.searchsorted(rows, close, "right")]
            rows = np.concatenate((rows, others))
        user_ids: list[str] = self._ids[rows[self._revisions[rows] > since] if since else rows].tolist()
        return user_ids

    def _touch(self, user_ids: Sequence[str]) -> Indices:
        known = self._rows
        rows = np.array([known[id_] if id_ in known else self._admit(id_) for id_ in user_ids], np.int32)
        self.revision += 1
        self._revisions[rows] = self.revision
        return rows

    def _admit(self, user_id: str) -> int:
        row = self._freed.pop() if self._freed else len(self._rows)
        if row == len(self._ids):
            extra = row // 4 + 256
            self._ids = np.concatenate((self._ids, np.empty(extra, object)))
            self._revisions = np.pad(self._revisions, (0, extra))
            self._holders.grow(extra)
        self._rows[user_id], self._ids[row] = row, user_id
        return row


def _shortened(symbols: Keys) -> Indices:
    return (symbols >> 32).astype(np.int32)
