"""Cutting a walk into blocks: a few centres, and the targets that they are all scored against.

The targets are the centres themselves, their contexts on either side, and negatives that they share.
A node has one place in a block however often it occurs, which is often in a sparse graph.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Keys, Records, leaf
from models.embedding.products import TILE, Rows, aligned_zeros
from models.embedding.sampling import draw, evenly, uniform
from models.embedding.simd import LANES, splat, store

CENTRES = LANES
LONGEST = 32  # Steps of a walk in one block.
# A block has four negatives to five other targets, within these bounds. Fewer are quicker but noisier.
FEWEST_NEGATIVES, MOST_NEGATIVES = 12, 32
REMEMBERED = 2048


class Block(NamedTuple):
    sizes: Keys  # (2,): how many centres and how many targets there are.
    targets: Rows  # (room,): nodes. The centres come first.
    pairs: Floats  # (room, CENTRES): how often the target is in the centre's window.
    noise: Floats  # (room,): the target's share of the negatives.
    places: Rows  # (length,): where in `targets` each step of the walk is.
    seen: Rows  # (REMEMBERED,): the same by a node's hash. A clash only gives a node two places.


def empty_block(length: int, window: int) -> Block:
    room = LONGEST + 2 * window + MOST_NEGATIVES + 2 * TILE
    targets, places, seen = (np.zeros(size, np.uint32) for size in (room, length, REMEMBERED))
    noise = np.zeros(room, np.float32)
    return Block(np.zeros(2, np.int64), targets, aligned_zeros(room, CENTRES), noise, places, seen)


@leaf
def cut(block: Block, walk: Rows, start: int, window: int, noise: Records, counter: int) -> int:
    """Fill the block from `walk[start:]`, and say where the next one starts."""
    block.sizes[1], stop = 0, start
    while stop < min(len(walk), start + LONGEST) and (block.sizes[1] < CENTRES or _has(block, walk[stop])):
        block.places[stop] = _place(block, walk[stop])
        stop += 1
    block.sizes[0] = block.sizes[1]

    # word2vec shrinks each centre's window at random. We shrink the block's, which drops whole targets.
    reach = 1 + int(uniform(counter) * window)
    first, last = max(0, start - reach), min(len(walk), stop + reach)
    for step in range(first, start):
        block.places[step] = _place(block, walk[step])
    for step in range(stop, last):
        block.places[step] = _place(block, walk[step])

    # Each pair then weighs what it would on average in word2vec, given the chance that it is in reach.
    for step in range(first, last):
        outside = max(start - step, step - stop + 1, 1)
        unit, target = np.float32(1 / (window + 1 - outside)), block.places[step]
        for centre in range(max(start, step - window), min(stop, step + window + 1)):
            nearness = (window + 1 - abs(centre - step)) * (centre != step)
            block.pairs[target, block.places[np.uint64(centre)]] += np.float32(nearness) * unit

    _add_negatives(block, noise, counter * (MOST_NEGATIVES + TILE))
    return stop


@leaf
def _add_negatives(block: Block, noise: Records, counter: int) -> None:
    count = min(max(block.sizes[1] * 4 // 5, FEWEST_NEGATIVES), MOST_NEGATIVES)
    count += -(block.sizes[1] + count) % TILE  # Up to whole tiles.
    for nth in range(count):
        block.noise[_place(block, draw(noise, 0, len(noise), evenly(counter + nth)))] += 1 / count
    while block.sizes[1] % TILE:
        _append(block, block.targets[0])  # With no pairs and no noise, it changes nothing.


@leaf
def _has(block: Block, node: int) -> bool:
    place = block.seen[node % REMEMBERED]
    return bool(place < block.sizes[1] and block.targets[place] == node)


@leaf
def _place(block: Block, node: int) -> int:
    if not _has(block, node):
        block.seen[node % REMEMBERED] = block.sizes[1]
        _append(block, node)
    return int(block.seen[node % REMEMBERED])


@leaf
def _append(block: Block, node: int) -> None:
    place = block.sizes[1]
    block.targets[place], block.noise[place], block.sizes[1] = node, 0, place + 1
    store(block.pairs, place, 0, splat(0))
