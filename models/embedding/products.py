"""The small matrix product that skip-gram spends its time in, on chosen rows of large tables."""

import numpy as np

from models.arrays import Floats, kernel
from models.embedding.simd import LANES, add_scaled, load, store, zeros
from numpy.typing import NDArray

Rows = NDArray[np.uint32]  # Unsigned, which spares numba its check for negative indices.
TILE = 4  # Rows summed at once, in registers.


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Starts on a cache line, so that no vector load straddles two."""
    spare = np.zeros(rows * columns + LANES, np.float32)
    skip = -spare.ctypes.data % (4 * LANES) // 4
    return spare[skip : skip + rows * columns].reshape(rows, columns)


@kernel
def add_product(
    out: Floats,
    out_rows: Rows,
    scales: Floats,
    left: Floats,
    left_rows: Rows,
    right: Floats,
    right_rows: Rows,
    height: int,
    depth: int,
) -> None:
    """out[out_rows] += scales[:, None] * (left[left_rows] @ right[right_rows])

    The product is (height, depth) @ (depth, width); height is a multiple of TILE and width of LANES.
    """
    for top in range(0, height, TILE):
        a, b, c, d = left_rows[top], left_rows[top + 1], left_rows[top + 2], left_rows[top + 3]
        for column in range(0, right.shape[1], LANES):
            sum_a = sum_b = sum_c = sum_d = zeros()
            for inner in range(depth):
                values = load(right, right_rows[inner], column)
                sum_a = add_scaled(sum_a, left[a, inner], values)
                sum_b = add_scaled(sum_b, left[b, inner], values)
                sum_c = add_scaled(sum_c, left[c, inner], values)
                sum_d = add_scaled(sum_d, left[d, inner], values)
            for offset, total in enumerate((sum_a, sum_b, sum_c, sum_d)):
                row = out_rows[top + offset]
                store(out, row, column, add_scaled(load(out, row, column), scales[top + offset], total))
