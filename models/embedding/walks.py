"""node2vec's second-order random walks, drawn exactly and with no table per pair of edges.

Having come from `previous`, a walk takes an edge in proportion to its weight times a bias: 1/p to go
back, 1 to a neighbour of `previous`, 1/q to anywhere else. We propose an edge by weight alone and
accept it in proportion to its bias. Many walks advance together, so that their cache misses overlap.
"""

from typing import Any

import numpy as np

from models.arrays import Indices, Records, leaf
from models.embedding.adjacency import Adjacency, edge_towards, may_be_joined
from models.embedding.sampling import draw, uniform

WALKER = np.dtype(
    [
        ("previous", "i4"),
        ("node", "i4"),
        ("next", "i4"),  # As proposed, by way of `edge`.
        ("back_share", "f4"),  # Of the edge from `node` to `previous`.
        ("edge", "i8"),
        ("maybe_near", "?"),  # `next` may be a neighbour of `previous`.
    ],
    align=True,
)
PATIENCE = 8  # Rejections, beyond one for each of its edges, before a walker weighs them all instead.


def walks_from(graph: Adjacency, origins: Indices, length: int, p: float, q: float, counter: int) -> Indices:
    """Shape (origins, length). Every origin must have an edge. `counter` places the random sequence."""
    walks, walkers = np.empty((len(origins), length), np.int32), np.zeros(len(origins), WALKER)
    walks[:, 0] = walkers["node"] = origins
    _walk(graph, walks, walkers, np.empty(len(origins), np.uint32), float(p), float(q), counter)
    return walks


@leaf
def _walk(
    graph: Adjacency, walks: Indices, walkers: Records, waiting: Records, p: float, q: float, counter: int
) -> None:
    for step in range(1, walks.shape[1]):
        for i in range(len(walkers)):
            waiting[i] = i
        left, rejections = len(walkers), 0
        while left:
            for i in range(left):
                walker = walkers[waiting[i]]
                start, stop = graph.starts[walker.node], graph.starts[walker.node + 1]
                walker.edge = draw(graph.alias, start, stop, uniform(counter := counter + 1))
            for i in range(left):
                walker = walkers[waiting[i]]
                walker.next = graph.neighbours[walker.edge]
            if step == 1 or p == q == 1:
                break
            for i in range(left):
                walker = walkers[waiting[i]]
                walker.maybe_near = may_be_joined(graph, walker.previous, walker.next)
            rejected = 0
            for i in range(left):
                waiting[rejected] = waiting[i]
                chance = uniform(counter := counter + 1)
                rejected += not _settle(graph, walkers[waiting[i]], p, q, rejections, chance)
            left, rejections = rejected, rejections + 1

        for i in range(len(walkers)):
            walker = walkers[i]
            if p < min(q, 1):  # Only then is it used.
                walker.back_share = graph.back_shares[walker.edge]
            walker.previous, walker.node, walks[i, step] = walker.node, walker.next, walker.next


@leaf
def _settle(graph: Adjacency, walker: Any, p: float, q: float, rejections: int, chance: float) -> bool:
    """Accept the walker's proposal, or put a sure one in its place. False if it has to propose again."""
    # A small p would raise the ceiling for every edge, so the excess of the way back is drawn on its own.
    ceiling = max(1.0, 1 / q)
    height = chance * (ceiling + max(0.0, 1 / p - ceiling) * walker.back_share)
    if rejections >= PATIENCE + graph.starts[walker.node + 1] - graph.starts[walker.node]:
        walker.edge = _weigh_every_edge(graph, walker.previous, walker.node, p, q, chance)
    elif height >= ceiling:
        walker.edge = edge_towards(graph, walker.node, walker.previous)
    else:
        return bool(height < _bias(graph, walker.previous, walker.next, walker.maybe_near, p, q))
    walker.next = graph.neighbours[walker.edge]
    return True


@leaf
def _bias(graph: Adjacency, previous: int, proposed: int, maybe_near: bool, p: float, q: float) -> float:
    if proposed == previous:
        return 1 / p
    near = maybe_near and graph.neighbours[edge_towards(graph, previous, proposed)] == proposed
    return 1.0 if near else 1 / q


@leaf
def _weigh_every_edge(graph: Adjacency, previous: int, node: int, p: float, q: float, chance: float) -> int:
    start, stop = graph.starts[node], graph.starts[node + 1]
    total = 0.0
    for edge in range(start, stop):
        total += graph.shares[edge] * _bias(graph, previous, graph.neighbours[edge], True, p, q)
    left = chance * total
    for edge in range(start, stop):
        left -= graph.shares[edge] * _bias(graph, previous, graph.neighbours[edge], True, p, q)
        if left < 0:
            break
    return edge
