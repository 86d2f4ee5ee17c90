"""Random draws inside kernels: a counter-based generator, and Walker's alias method."""

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, kernel, leaf

# A draw lands on one slot, and takes its own item with probability `keep`, or else the `other`.
ALIAS_SLOT = np.dtype([("keep", np.float32), ("other", np.int32)])
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio.


@leaf
def uniform(counter: int) -> float:
    """The number in [0, 1) at this place of the SplitMix64 sequence."""
    bits = np.uint64(counter) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@leaf
def evenly(counter: int) -> float:
    """Steps round [0, 1) by the golden ratio, which leaves none of the gaps and clumps that chance does."""
    return float(np.int64(np.uint64(counter) * GOLDEN >> np.uint64(11))) * 2.0**-53


@leaf
def draw(table: Records, start: int, stop: int, chance: float) -> int:
    """An index from `start` up to `stop`, in proportion to its weight. `chance` is uniform in [0, 1)."""
    spot = chance * (stop - start)
    slot = start + int(spot)
    other: int = table[slot].other
    return other + (slot - other) * int(spot - int(spot) < table[slot].keep)  # No branch to mispredict.


def alias_table(weights: Floats, starts: Keys) -> Records:
    """One table for many distributions: the i-th is over `weights[starts[i] : starts[i + 1]]`."""
    table = np.empty(len(weights), ALIAS_SLOT)
    _fill(table["keep"], table["other"], weights, starts)
    return table


@kernel
def _fill(keep: Floats, other: Indices, weights: Floats, starts: Keys) -> None:
    share = np.empty(len(weights))
    for row in range(len(starts) - 1):
        start, stop = starts[row], starts[row + 1]
        total = 0.0
        for slot in range(start, stop):
            total += weights[slot]
        for slot in range(start, stop):
            share[slot] = weights[slot] / total * (stop - start)
            keep[slot], other[slot] = 1.0, slot
        # Top up each light slot from a heavy one, which may thereby turn light itself.
        heavy = start
        for slot in range(start, stop):
            light = slot
            while light <= slot and share[light] < 1:
                while heavy < stop and share[heavy] < 1:
                    heavy += 1
                if heavy == stop:  # Only rounding error is left.
                    break
                keep[light], other[light] = share[light], heavy
                share[heavy] -= 1 - share[light]
                light = heavy
