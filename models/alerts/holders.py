"""Finds the users, by row, who hold any of some stocks. A stock is any number that is not negative.

Every row's holdings are one run in a shared pool, so an update touches one place. A search reads the
whole pool, but only two bytes of each holding.
"""

import numpy as np

from models.arrays import Indices, Records, kernel, leaf

RUN = np.dtype([("start", np.int64), ("count", np.int32), ("room", np.int32)])
HOLDING = np.dtype([("stock", np.int32), ("row", np.int32)])
VACANT = -1
BLOCK = 64


class HolderIndex:
    def __init__(self) -> None:
        self._runs: Records = np.zeros(0, RUN)
        self._pool: Records = np.zeros(0, HOLDING)
        self._low_bits = np.zeros(0, np.uint16)  # Of each stock in the pool.
        self._used = 0

    def grow(self, extra: int) -> None:
        self._runs = np.concatenate((self._runs, np.zeros(extra, RUN)))

    def put(self, rows: Indices, starts: Indices, held: Indices) -> None:
        """`rows[i]` now holds `held[starts[i]:starts[i + 1]]`."""
        if self._used + len(held) > len(self._pool):
            # Room in proportion to the rows too, so that repacking is rare however little they hold.
            wanted = int(self._runs["count"].sum()) + len(held)
            pool = np.zeros(wanted + max(wanted, len(self._runs)) // 2, HOLDING)
            self._used, self._pool = _repack(self._runs, self._pool, pool), pool
            self._low_bits = pool["stock"].astype(np.uint16)
        self._used = _put(self._runs, self._pool, self._low_bits, self._used, rows, starts, held)

    def clear(self, rows: Indices) -> None:
        self.put(rows, np.zeros(len(rows) + 1, np.int32), np.zeros(0, np.int32))

    def of(self, stocks: Indices) -> Indices:
        """In ascending order."""
        found = [_holding(self._pool, self._low_bits[: self._used], stock) for stock in stocks.tolist()]
        rows = np.sort(np.concatenate([np.zeros(0, np.int32), *found]))
        return rows[np.diff(rows, prepend=-1) > 0]


@kernel
def _holding(pool: Records, low_bits: Records, stock: int) -> Indices:
    wanted, whole = np.uint16(stock), len(low_bits) // BLOCK
    blocks = low_bits[: whole * BLOCK].reshape(whole, BLOCK)
    places = list(range(whole * BLOCK, len(low_bits)))
    for block in range(whole):
        # A minimum over a fixed length compiles to a few vector instructions.
        nearest = np.uint16(0xFFFF)
        for offset in range(BLOCK):
            nearest = min(nearest, np.uint16(blocks[block, offset] ^ wanted))
        for offset in range(BLOCK if nearest == 0 else 0):
            if blocks[block, offset] == wanted:
                places.append(block * BLOCK + offset)
    # The pool is read last, so that the waits for memory overlap.
    return np.array([pool[place]["row"] for place in places if pool[place]["stock"] == stock], np.int32)


@leaf
def _put(
    runs: Records, pool: Records, low_bits: Records, used: int, rows: Indices, starts: Indices, held: Indices
) -> int:
    for i in range(len(rows)):
        run, count = runs[rows[i]], starts[i + 1] - starts[i]
        for place in range(run["start"], run["start"] + run["count"]):
            pool[place]["stock"] = VACANT
        if count > run["room"]:
            run["start"], run["room"] = used, count
            used += count
        run["count"] = count
        for offset in range(count):
            place, stock = run["start"] + offset, held[starts[i] + offset]
            pool[place]["stock"], pool[place]["row"], low_bits[place] = stock, rows[i], stock
    return used


@leaf
def _repack(runs: Records, old: Records, new: Records) -> int:
    used = 0
    for row in range(len(runs)):
        run = runs[row]
        for offset in range(run["count"]):
            new[used + offset] = old[run["start"] + offset]
        run["start"], run["room"] = used, run["count"]
        used += run["count"]
    return used
