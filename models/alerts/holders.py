"""The rows that hold any of some stocks. Every row's holdings are one run in a shared pool."""

import numpy as np
from numpy.typing import NDArray

from models.arrays import Indices, Records, kernel

RUN = np.dtype([("start", np.int64), ("count", np.int32), ("room", np.int32)])

Masks = NDArray[np.uint64]


class Holders:
    def __init__(self) -> None:
        # One bit a stock, shared by every 64th: enough to pass over most rows without reading their runs.
        self._masks: Masks = np.zeros(0, np.uint64)
        self._runs: Records = np.zeros(0, RUN)
        self._pool: Indices = np.zeros(0, np.int32)
        self._used = 0

    def grow(self, extra: int) -> None:
        self._masks = np.pad(self._masks, (0, extra))
        self._runs = np.concatenate((self._runs, np.zeros(extra, RUN)))

    def put(self, rows: Indices, starts: Indices, held: Indices) -> None:
        """`rows[i]` now holds `held[starts[i]:starts[i + 1]]`."""
        if self._used + len(held) > len(self._pool):
            # Room in proportion to the rows too, so that repacking is rare however little they hold.
            wanted = int(self._runs["count"].sum()) + len(held)
            pool = np.empty(wanted + max(wanted, len(self._runs)) // 2, np.int32)
            self._used, self._pool = _repack(self._runs, self._pool, pool), pool
        self._used = _put(self._masks, self._runs, self._pool, self._used, rows, starts, held)

    def clear(self, rows: Indices) -> None:
        self._masks[rows] = self._runs["count"][rows] = 0

    def of(self, stocks: Indices) -> Indices:
        """In ascending order."""
        return _holders(self._masks, self._runs, self._pool, stocks) if len(stocks) else np.zeros(0, np.int32)


@kernel
def _mask(stocks: Indices) -> np.uint64:
    mask = np.uint64(0)
    for stock in stocks:
        mask |= np.uint64(1) << np.uint64(stock & 63)
    return mask


@kernel
def _put(
    masks: Masks, runs: Records, pool: Indices, used: int, rows: Indices, starts: Indices, held: Indices
) -> int:
    for i, row in enumerate(rows):
        run, stocks = runs[row], held[starts[i] : starts[i + 1]]
        if len(stocks) > run["room"]:
            run["start"], run["room"] = used, len(stocks)
            used += len(stocks)
        run["count"], masks[row] = len(stocks), _mask(stocks)
        for offset, stock in enumerate(stocks):
            pool[run["start"] + offset] = stock
    return used


@kernel
def _repack(runs: Records, old: Indices, new: Indices) -> int:
    used = 0
    for run in runs:
        for offset in range(run["count"]):
            new[used + offset] = old[run["start"] + offset]
        run["start"], run["room"] = used, run["count"]
        used += run["count"]
    return used


@kernel
def _holders(masks: Masks, runs: Records, pool: Indices, stocks: Indices) -> Indices:
    rows = np.empty(len(masks), np.int32)
    mask, likely, found = _mask(stocks), 0, 0
    for row in range(len(masks)):
        rows[likely] = row
        likely += masks[row] & mask != 0
    for row in rows[:likely]:
        holds = False
        for place in range(runs[row]["start"], runs[row]["start"] + runs[row]["count"]):
            for stock in stocks:
                holds |= pool[place] == stock
        rows[found] = row
        found += holds
    return rows[:found]
