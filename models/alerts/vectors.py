"""Finds the users, by row, whose unit vectors are close to a query, without reading most of them.

Each vector has a SimHash signature: one bit for its side of each of 128 random planes. Two vectors at an
angle differ in about that share of 180° of their bits, so a pass over the signatures rules out nearly
everyone. The rest are checked against their vectors, which are kept at a byte a number.
"""

import math

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Indices, kernel

BITS = 128
MARGIN = 3.0  # Standard deviations. A row right at the threshold is missed about once in 500.

Signatures = NDArray[np.uint64]
Codes = NDArray[np.int8]


class VectorIndex:
    def __init__(self, dim: int) -> None:
        self._planes = np.random.default_rng(0).standard_normal((dim, BITS), np.float32)
        self._signatures: Signatures = np.zeros((0, BITS // 64), np.uint64)
        self._codes: Codes = np.zeros((0, dim), np.int8)
        self._scales: Floats = np.zeros(0, np.float32)  # A vector is its codes times its scale.

    def put(self, rows: Indices, vectors: Floats) -> None:
        """`vectors` is (rows, dim), each of unit length or zero."""
        if (missing := rows.max(initial=-1) + 1 - len(self._scales)) > 0:
            extra = missing + len(self._scales) // 4
            self._signatures = np.pad(self._signatures, ((0, extra), (0, 0)))
            self._codes = np.pad(self._codes, ((0, extra), (0, 0)))
            self._scales = np.pad(self._scales, (0, extra))
        self._signatures[rows] = self._signature(vectors)
        _quantise(vectors, rows, self._codes, self._scales)

    def clear(self, rows: Indices) -> None:
        rows = rows[rows < len(self._scales)]
        self._signatures[rows] = self._scales[rows] = 0

    def within(self, vector: Floats, min_cosine: float) -> Indices:
        """In ascending order. Cosines are right to about 0.002."""
        if not vector.any():
            return np.zeros(0, np.int32)
        share = math.acos(min_cosine) / math.pi
        most_bits = math.ceil(BITS * share + MARGIN * math.sqrt(BITS * share * (1 - share)))
        likely = _alike(self._signatures, self._signature(vector[None])[0], most_bits)
        return likely[_cosines(self._codes, self._scales, likely, vector) >= min_cosine]

    def _signature(self, vectors: Floats) -> Signatures:
        return np.packbits(vectors @ self._planes > 0, axis=1).view(np.uint64)


@kernel
def _quantise(vectors: Floats, rows: Indices, codes: Codes, scales: Floats) -> None:
    for i, row in enumerate(rows):
        largest = np.float32(0)
        for value in vectors[i]:
            largest = max(largest, abs(value))
        scales[row] = largest / 127
        steps = np.float32(127 / largest if largest else 0)
        for d in range(vectors.shape[1]):
            codes[row, d] = np.rint(vectors[i, d] * steps)


@kernel
def _alike(signatures: Signatures, query: Signatures, most_bits: int) -> Indices:
    rows = np.empty(len(signatures), np.int32)
    low, high, found = query[0], query[1], 0
    for row in range(len(signatures)):
        if _ones(signatures[row, 0] ^ low) + _ones(signatures[row, 1] ^ high) <= most_bits:
            rows[found] = row
            found += 1
    return rows[:found]


@kernel
def _ones(bits: np.uint64) -> int:
    """LLVM recognises this loop, and emits the CPU's population count."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@kernel
def _cosines(codes: Codes, scales: Floats, rows: Indices, vector: Floats) -> Floats:
    cosines = np.empty(len(rows), np.float32)
    for i, row in enumerate(rows):
        total = np.float32(0)
        for d in range(len(vector)):
            total += np.float32(codes[row, d]) * vector[d]
        cosines[i] = total * scales[row]
    return cosines
