"""Entities of the graph as the page shows them: by name, along a reason's path, or around a stock."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from models.graph.core import CoreGraph

MOST_NEIGHBOURS = 60


class GraphStep(Struct):
    """An entity, with the edge that leads to it. `forward` is whether that edge points at it."""

    entity: str
    name: str
    relation: str = ""
    forward: bool = True


def name_of(graph: CoreGraph, entity: str) -> str:
    """A path in the audit trail may have an entity that the live model lacks."""
    return graph.names[graph.index[entity]] if entity in graph.index else entity.partition(":")[2]


class PathDescriber:
    """Looks through the graph's edges once for all the paths of an answer."""

    def __init__(self, graph: CoreGraph, paths: Iterable[Sequence[str]]) -> None:
        named = np.zeros(len(graph.ids), bool)
        named[[graph.index[entity] for path in paths for entity in path if entity in graph.index]] = True
        self._graph = graph
        self._relations = {
            (graph.ids[graph.sources[edge]], graph.ids[graph.targets[edge]]): graph.relations[edge]
            for edge in np.flatnonzero(named[graph.sources] & named[graph.targets])
        }

    def steps(self, path: Sequence[str]) -> list[GraphStep]:
        steps = [GraphStep(entity, name_of(self._graph, entity)) for entity in path]
        for here, there in pairwise(steps):
            along, back = (here.entity, there.entity), (there.entity, here.entity)
            there.forward = along in self._relations or back not in self._relations
            there.relation = self._relations.get(along if there.forward else back, "")
        return steps


def stock_view(graph: CoreGraph, symbol: str) -> dict[str, object]:
    """Its edges, heaviest first."""
    stock = graph.index[f"stock:{symbol}"]
    edges = np.flatnonzero((graph.sources == stock) | (graph.targets == stock))
    neighbours = []
    for edge in edges[np.argsort(-graph.weights[edges], kind="stable")][:MOST_NEIGHBOURS]:
        forward = bool(graph.sources[edge] == stock)
        other = graph.targets[edge] if forward else graph.sources[edge]
        neighbours.append(GraphStep(graph.ids[other], graph.names[other], graph.relations[edge], forward))
    return {"symbol": symbol, "name": graph.names[stock], "neighbours": neighbours, "edges": len(edges)}


def funds_of(graph: CoreGraph) -> list[str]:
    """A fund's id is a stock's, so the page needs this to tell them apart."""
    return sorted(graph.ids[fund] for fund in graph.fund_entities)
