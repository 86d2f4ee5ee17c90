"""Skip-gram with negative sampling, a block at a time, so that a step is three small matrix products.

Threads update the same two tables without locks, as word2vec's do.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, leaf
from models.embedding.blocks import CENTRES, Block, cut, empty_block
from models.embedding.products import TILE, Rows, add_product, aligned_zeros
from models.embedding.sampling import alias_table, uniform
from models.embedding.simd import LANES, greatest, least, load, splat, store, total, transpose

NEGATIVES = 5  # For each pair. A block's shared negatives are weighted to count as so many.
# Scores start at the odds of a pair against its negatives. Vectors would otherwise have to learn that
# offset along one common direction, and it is along that direction that shared updates overshoot.
OFFSET = -math.log(NEGATIVES)
LARGEST_MOVE = 3.0  # Of a vector's scores in one step, roughly. Hubs diverge without it.
COMMON = 5e-3  # A node with more than this share of all visits is skipped at times.


class SkipGram(NamedTuple):
    inputs: Floats  # (nodes, dim rounded up to whole lanes): a node as a centre.
    outputs: Floats  # The same shape: a node as a target.
    noise: Records  # (nodes,): the alias table that negatives are drawn from.
    keep: Floats  # (nodes,): the chance that a visit is trained on.


class Scratch(NamedTuple):
    centres: Floats  # (CENTRES, dim): their inputs before the step.
    columns: Floats  # (dim, CENTRES): the same, transposed.
    errors: Floats  # (targets, CENTRES): scores at first.
    centre_rates: Floats  # (1, CENTRES)
    target_rates: Floats  # (targets,)
    ones: Floats
    every: Rows  # 0, 1, 2 ...


def untrained(visits: Floats, dim: int, random: np.random.Generator) -> SkipGram:
    """`visits` says how often walks meet each node. One that they never meet keeps a vector of zeros."""
    nodes, met, width = len(visits), visits > 0, math.ceil(dim / LANES) * LANES
    inputs, outputs = aligned_zeros(nodes, width), aligned_zeros(nodes, width)
    inputs[met, :dim] = (2 * random.random((met.sum(), dim), np.float32) - 1) / dim
    # In a small graph every node is common, and none should be skipped for that.
    rarity = max(COMMON, 1 / met.sum()) * visits.sum() / np.maximum(visits, 1)
    noise = alias_table(visits**0.75, np.array([0, nodes]))
    return SkipGram(inputs, outputs, noise, (np.sqrt(rarity) + rarity).astype(np.float32))


def train(model: SkipGram, walks: Indices, window: int, rate: float, counter: int) -> None:
    """One pass over `walks`, which are used up. `counter` places the random sequence."""
    blocks = empty_block(walks.shape[1], window), empty_block(walks.shape[1], window)
    dim, room = model.inputs.shape[1], len(blocks[0].targets)
    scratch = Scratch(
        aligned_zeros(CENTRES, dim),
        aligned_zeros(dim, CENTRES),
        aligned_zeros(room, CENTRES),
        aligned_zeros(1, CENTRES),
        np.zeros(room, np.float32),
        np.ones(room, np.float32),
        np.arange(max(room, dim), dtype=np.uint32),
    )
    _train(model, walks.view(np.uint32), window, rate, counter, blocks, scratch)


@leaf
def _train(
    model: SkipGram,
    walks: Rows,
    window: int,
    rate: float,
    counter: int,
    blocks: tuple[Block, Block],
    scratch: Scratch,
) -> None:
    turn = 0
    for row in range(len(walks)):
        walk = walks[row, : _skip_common(walks[row], model.keep, -counter - row * walks.shape[1])]
        start = 0
        while start < len(walk):
            # Each block is cut one turn early, so that its vectors are fetched while the last is learned.
            block, following = blocks[turn % 2], blocks[1 - turn % 2]
            start = cut(following, walk, start, window, model.noise, counter + turn)
            _learn(model, block, following.targets, rate, scratch)
            turn += 1
    _learn(model, blocks[turn % 2], scratch.every, rate, scratch)


@leaf
def _skip_common(walk: Rows, keep: Floats, counter: int) -> int:
    """Close up the walk over the visits that are skipped, and give its new length."""
    kept = 0
    for step in range(len(walk)):
        node = walk[kept] = walk[step]
        kept += uniform(counter - step) < keep[node]
    return kept


@leaf
def _learn(model: SkipGram, block: Block, soon: Rows, rate: float, scratch: Scratch) -> None:
    """One step of gradient ascent on all of a block's pairs and negatives."""
    centres, columns, errors, centre_rates, target_rates, ones, every = scratch
    dim, used, count = centres.shape[1], block.sizes[0], block.sizes[1]
    # The targets after the last centre fill up its tile. They have no errors as centres, so stay as they are.
    inputs = model.inputs, block.targets[: (used + TILE - 1) // TILE * TILE]
    outputs = model.outputs, block.targets[:count]

    for centre in range(used):
        for column in range(0, dim, LANES):
            store(centres, centre, column, load(model.inputs, block.targets[centre], column))
    for column in range(0, dim, LANES):
        transpose(centres, column, columns)
    for target in range(count):
        store(errors, target, 0, splat(OFFSET))

    add_product((errors, every[:count]), ones, outputs, (columns, every[:dim]), every)
    _errors_and_rates(block, rate, scratch)
    add_product(inputs, centre_rates[0], (errors.T, every), outputs, soon)
    add_product(outputs, target_rates, (errors, every), (centres, every[:used]), soon)


@leaf
def _errors_and_rates(block: Block, rate: float, scratch: Scratch) -> None:
    """Turn each score into the objective's slope, and slow any vector whose step would overshoot.

    A value in lanes has one lane to a centre.
    """
    count, limit = block.sizes[1], LARGEST_MOVE / rate
    negatives, squared_length, centre_strain = splat(0), splat(1), splat(0)
    for target in range(count):
        negatives += splat(NEGATIVES) * load(block.pairs, target, 0)
    for d in range(len(scratch.columns)):
        squared_length += load(scratch.columns, d, 0) * load(scratch.columns, d, 0)

    for target in range(count):
        belief = _sigmoid(load(scratch.errors, target, 0))
        pull = load(block.pairs, target, 0) * (splat(1) - belief)
        push = splat(block.noise[target]) * negatives * belief
        store(scratch.errors, target, 0, pull - push)
        strain = (pull + push) * squared_length  # Bounds both the slope and the curvature.
        centre_strain += strain
        scratch.target_rates[target] = LARGEST_MOVE / max(limit, total(strain))
    store(scratch.centre_rates, 0, 0, splat(LARGEST_MOVE) / greatest(splat(limit), centre_strain))


@leaf
def _sigmoid(score: Any) -> Any:
    """A Padé approximant, within 0.012 of it. It reaches 0 and 1 at ±6, where word2vec's table ends."""
    x = least(greatest(score, splat(-6)), splat(6))
    return splat(0.5) + x * (splat(108) + x * x) / (splat(432) + splat(36) * x * x)
