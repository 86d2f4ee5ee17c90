"""A weighted graph whose edges run both ways, as compressed sparse rows."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, leaf
from models.embedding.sampling import alias_table, uniform
from models.errors import InputError


class Adjacency(NamedTuple):
    starts: Keys  # (nodes + 1,) Node i's edges are those from starts[i] up to starts[i + 1].
    neighbours: Indices  # (edges,) Ascending within a node.
    shares: Floats  # (edges,) The edge's part of its node's total weight.
    back_shares: Floats  # (edges,) The reverse edge's part of the neighbour's total weight.
    alias: Records  # (edges,) For drawing one of a node's edges by weight.
    sieve: Records  # (edges,) bytes. Each edge sets one bit, so a clear bit rules out a pair of nodes.


def adjacency(
    nodes: int, sources: Indices, targets: Indices, weights: Floats, back_weights: Floats | None = None
) -> Adjacency:
    """Each edge runs both ways, repeated edges add up, and a weight of zero is no edge.

    `back_weights` are those from target to source, if they differ.
    """
    back_weights = weights if back_weights is None else back_weights
    if not np.all(np.isfinite(weights + back_weights) & (weights >= 0) & (back_weights >= 0)):
        raise InputError("edge weights must be finite and not negative")
    forth = (weights > 0) & (back_weights > 0)
    back = forth & (sources != targets)
    tails = np.concatenate([sources[forth], targets[back]]).astype(np.int64)
    heads = np.concatenate([targets[forth], sources[back]])
    pairs, pair_of_edge = np.unique(tails * nodes + heads, return_inverse=True)
    summed = np.bincount(pair_of_edge, np.concatenate([weights[forth], back_weights[back]]))
    summed_back = np.bincount(pair_of_edge, np.concatenate([back_weights[forth], weights[back]]))
    tails, heads = np.divmod(pairs, nodes)
    totals = np.bincount(tails, summed, nodes)
    starts = np.searchsorted(tails, np.arange(nodes + 1))
    shares = (summed / totals[tails]).astype(np.float32)
    back_shares = (summed_back / totals[heads]).astype(np.float32)
    sieve = np.zeros(len(pairs), np.uint8)
    _fill(sieve, tails, heads)
    return Adjacency(starts, heads.astype(np.int32), shares, back_shares, alias_table(shares, starts), sieve)


@leaf
def may_be_joined(graph: Adjacency, a: int, b: int) -> bool:
    """True for every edge, and for about one other pair in 16."""
    bit = _bit(graph.sieve, a, b)
    return bool(graph.sieve[bit >> 3] >> (bit & 7) & 1)


@leaf
def edge_towards(graph: Adjacency, a: int, b: int) -> int:
    """The edge from `a` to `b`, or another of `a`'s if there is none. A bisection without branches."""
    edge: int = graph.starts[a]
    left = graph.starts[a + 1] - edge
    while left > 1:
        half = left >> 1
        edge += half * (graph.neighbours[edge + half] <= b)
        left -= half
    return edge


@leaf
def _bit(sieve: Records, a: int, b: int) -> int:
    return int(uniform(min(a, b) << 32 | max(a, b)) * (8 * len(sieve)))


@leaf
def _fill(sieve: Records, tails: Keys, heads: Keys) -> None:
    for edge in range(len(tails)):
        bit = _bit(sieve, tails[edge], heads[edge])
        sieve[bit >> 3] |= 1 << (bit & 7)
