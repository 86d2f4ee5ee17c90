"""The last feed published for each of this worker's users, in arrays that can be searched at once."""

import time
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from models.arrays import Flags, Keys, Records

UNKNOWN = b"?"  # Recorded by a repair: the user's last feed may be stale, and is to be sent again.


class PublishedFeeds:
    """A row is also the record that Redis keeps, so that the next owner of the partition can take over."""

    def __init__(self, size: int) -> None:
        self.row = np.dtype([("sent", "<f8"), ("active", "<f8"), ("keys", "<i8", (size,))])
        self._row_of: dict[str, int] = {}
        self._ids = np.empty(1024, object)  # The garbage collector would stall the loop to walk a list.
        self._rows = np.zeros(1024, self.row)

    @property
    def rows(self) -> Records:
        """Shape (users,). `sent` and `active` are times; `keys` are the feed's articles, padded with -1."""
        return self._rows[: len(self._row_of)]

    @property
    def user_ids(self) -> Records:
        """Of `rows`. Walk them backwards, because removing a user moves the last row into their place."""
        return self._ids[: len(self._row_of)]

    def __contains__(self, user_id: str) -> bool:
        return user_id in self._row_of

    def keys(self, user_ids: Sequence[str]) -> Keys:
        rows = self._rows_for(user_ids)
        return self._rows["keys"][rows]

    def record(self, user_ids: Sequence[str], keys: Keys, active: Flags, now: float) -> list[bytes]:
        """Notes feeds that are being sent and which of their users just acted, and returns their records."""
        rows = self._rows_for(user_ids)
        if missing := self.row["keys"].shape[0] - keys.shape[1]:  # Another variant's feeds are longer.
            keys = np.pad(keys, ((0, 0), (0, missing)), constant_values=-1)
        self._rows["keys"][rows], self._rows["sent"][rows] = keys, now
        self._rows["active"][rows[active]] = now
        records: list[bytes] = self._rows[rows].view(f"V{self.row.itemsize}").tolist()
        return records

    def adopt(self, records: Mapping[bytes, bytes]) -> None:
        """Takes in records from Redis. One that is UNKNOWN, or of another feed size, counts as never sent."""
        blank = bytes(self.row.itemsize)
        rows = self._rows_for([name.decode() for name in records])
        stored = b"".join([record if len(record) == len(blank) else blank for record in records.values()])
        adopted = np.frombuffer(stored, self.row).copy()
        adopted["sent"] = np.minimum(adopted["sent"], time.time())  # The last owner's clock may be ahead.
        adopted["active"] = np.maximum(adopted["active"], self._rows["active"][rows])
        self._rows[rows] = adopted

    def remove(self, user_id: str) -> None:
        row = self._row_of.pop(user_id, None)
        if row is None:
            return
        last = len(self._row_of)
        if last != row:
            self._row_of[self._ids[last]] = row
            self._ids[row], self._rows[row] = self._ids[last], self._rows[last]
        self._ids[last], self._rows[last] = None, 0

    def _rows_for(self, user_ids: Sequence[str]) -> Keys:
        row_of, known = self._row_of, len(self._row_of)
        rows = np.array([row_of.setdefault(user_id, len(row_of)) for user_id in user_ids], np.int64)
        if len(row_of) > len(self._rows):
            grown, ids = np.zeros(2 * len(row_of), self.row), np.empty(2 * len(row_of), object)
            grown[:known], ids[:known] = self._rows[:known], self._ids[:known]
            self._rows, self._ids = grown, ids
        if len(row_of) > known:
            new = rows >= known
            self._ids[rows[new]] = list(compress(user_ids, new))
        return rows
