"""node2vec's second-order random walks, drawn exactly and with no table per pair of edges.

Having come from `previous`, a walk takes an edge in proportion to its weight times a bias: 1/p to go
back, 1 to a neighbour of `previous`, 1/q to anywhere else. We propose an edge by weight alone and
accept it in proportion to its bias.
"""

import numpy as np

from models.arrays import Indices, kernel
from models.embedding.adjacency import Adjacency
from models.embedding.sampling import draw, uniform


@kernel
def walks_from(graph: Adjacency, origins: Indices, length: int, p: float, q: float, counter: int) -> Indices:
    """(origins, length) nodes. Every origin must have an edge. `counter` places the random sequence."""
    walks = np.empty((len(origins), length), np.int32)
    walks[:, 0] = origins
    back_shares = np.empty(len(origins))  # Of the edge that each walk last took.
    ceiling, floor = max(1.0, 1 / q), min(1.0, 1 / q)
    # All walks advance together, so that their cache misses overlap.
    for step in range(1, length):
        for walk in range(len(origins)):
            node = walks[walk, step - 1]
            start, stop = graph.starts[node], graph.starts[node + 1]
            counter += 1
            edge = draw(graph.alias, start, stop, uniform(counter))
            if step > 1 and stop - start > 1 and (p != 1 or q != 1):
                previous = walks[walk, step - 2]
                # A small p would raise the ceiling for every edge. Its excess is drawn on its own instead.
                excess = max(0.0, 1 / p - ceiling) * back_shares[walk]
                for _ in range(stop - start + 16):
                    counter += 2
                    height = uniform(counter - 1) * (ceiling + excess)
                    if height >= ceiling:
                        edge = _edge_to(graph, node, previous)
                        break
                    proposed = graph.neighbours[edge]
                    if height < floor and proposed != previous:
                        break
                    if height < _bias(graph, previous, proposed, p, q):
                        break
                    edge = draw(graph.alias, start, stop, uniform(counter))
                else:  # With an extreme p or q, weighing every edge is the quicker way.
                    counter += 1
                    edge = _weigh_every_edge(graph, previous, node, p, q, uniform(counter))
            walks[walk, step] = graph.neighbours[edge]
            back_shares[walk] = graph.back_shares[edge]
    return walks


@kernel
def _bias(graph: Adjacency, previous: int, proposed: int, p: float, q: float) -> float:
    if proposed == previous:
        return 1 / p
    return 1.0 if graph.neighbours[_edge_to(graph, previous, proposed)] == proposed else 1 / q


@kernel
def _edge_to(graph: Adjacency, node: int, neighbour: int) -> int:
    """The node's edge to `neighbour`, or another of its edges if there is none. Branch-free bisection."""
    edge: int = graph.starts[node]
    left = graph.starts[node + 1] - edge
    while left > 1:
        half = left >> 1
        edge += half * (graph.neighbours[edge + half] <= neighbour)
        left -= half
    return edge


@kernel
def _weigh_every_edge(graph: Adjacency, previous: int, node: int, p: float, q: float, chance: float) -> int:
    start, stop = graph.starts[node], graph.starts[node + 1]
    total = 0.0
    for edge in range(start, stop):
        total += graph.shares[edge] * _bias(graph, previous, graph.neighbours[edge], p, q)
    left = chance * total
    for edge in range(start, stop):
        left -= graph.shares[edge] * _bias(graph, previous, graph.neighbours[edge], p, q)
        if left < 0:
            break
    return edge
