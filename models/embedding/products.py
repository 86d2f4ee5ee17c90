"""The small matrix product that skip-gram spends its time in, on chosen rows of large tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Records, leaf
from models.embedding.simd import LANES, load, prefetch, splat, store

Rows = NDArray[np.uint32]  # Unsigned, which spares numba its check for negative indices.
TILE = 4  # Rows summed at once, in registers.


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Starts on a cache line, so that no load of lanes straddles two."""
    spare = np.zeros(rows * columns + LANES, np.float32)
    skip = -spare.ctypes.data % (4 * LANES) // 4
    return spare[skip : skip + rows * columns].reshape(rows, columns)


@leaf
def add_product(
    out: tuple[Floats, Rows],
    scales: Floats,
    left: tuple[Floats, Rows],
    right: tuple[Floats, Rows],
    soon: Rows,
) -> None:
    """out += scales[:, None] * (left @ right), where each matrix is a table and the rows to take from it.

    `out` has a multiple of TILE rows and of LANES columns. Meanwhile the rows `soon` of its table are
    fetched, a little at a time, so that the next product need not wait for memory.
    """
    (outs, out_rows), (lefts, left_rows), (rights, right_rows) = out, left, right
    for top in range(0, len(out_rows), TILE):
        # Read once for the tile: the compiler cannot tell that the stores below leave these alone.
        a, b, c, d = _tile(left_rows, top)
        rows, factors, ahead = _tile(out_rows, top), _tile(scales, top), _tile(soon, top)
        for column in range(0, outs.shape[1], LANES):
            for i in range(TILE):
                prefetch(outs, ahead[i], column)
            sum_a = sum_b = sum_c = sum_d = splat(0)
            for inner in range(len(right_rows)):
                values = load(rights, right_rows[inner], column)
                sum_a += splat(lefts[a, inner]) * values
                sum_b += splat(lefts[b, inner]) * values
                sum_c += splat(lefts[c, inner]) * values
                sum_d += splat(lefts[d, inner]) * values
            for i, sums in enumerate((sum_a, sum_b, sum_c, sum_d)):
                store(outs, rows[i], column, load(outs, rows[i], column) + splat(factors[i]) * sums)


@leaf
def _tile(values: Records, top: int) -> tuple[Any, Any, Any, Any]:
    return values[top], values[top + 1], values[top + 2], values[top + 3]
