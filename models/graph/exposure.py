"""What a holding is exposed to, as arrays over the graph's entities that kernels can read."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.graph.core import CoreGraph
from models.graph.topics import MOVES


class WeightedRows(NamedTuple):
    """Entity i's row is from starts[i] up to starts[i + 1], heaviest first."""

    starts: Indices  # (entities + 1,)
    entities: Indices
    weights: Floats

    @classmethod
    def of(cls, count: int, rows: Mapping[int, Mapping[int, float]]) -> "WeightedRows":
        cells = [
            cell for row in sorted(rows) for cell in sorted(rows[row].items(), key=lambda cell: -cell[1])
        ]
        starts = np.cumsum([0, *(len(rows.get(row, ())) for row in range(count))], dtype=np.int32)
        entities, weights = np.array(cells).reshape(-1, 2).T
        return cls(starts, entities.astype(np.int32), weights.astype(np.float32))

    def row(self, entity: int) -> dict[int, float]:
        cells = slice(self.starts[entity], self.starts[entity + 1])
        return dict(zip(self.entities[cells].tolist(), self.weights[cells].tolist(), strict=True))


def fund_constituents(graph: CoreGraph) -> WeightedRows:
    """Each fund's stocks with their shares of it. A fund of funds also has the stocks of those."""
    direct = {
        graph.index[f"stock:{fund.symbol}"]: {
            graph.index[stock]: weight
            for symbol, weight in fund.weights.items()
            if (stock := f"stock:{symbol}") in graph.index
        }
        for fund in graph.master.funds
    }
    rows = {fund: defaultdict(float, held) for fund, held in direct.items()}
    for fund, held in direct.items():
        for inner in held.keys() & direct.keys():
            for entity in direct[inner].keys() - {fund}:
                rows[fund][entity] += held[inner] * direct[inner][entity]
    return WeightedRows.of(len(graph.ids), rows)


def topic_targets(graph: CoreGraph) -> WeightedRows:
    """The industries, and any concepts and stocks, that each topic moves, with a strength up to 1.

    An industry stands for the narrower ones below it too.
    """
    rows: dict[int, dict[int, float]] = defaultdict(dict)
    for edge in np.flatnonzero(np.array(graph.relations, str) == MOVES).tolist():
        if graph.ids[topic := int(graph.sources[edge])].startswith("topic:"):
            rows[topic][int(graph.targets[edge])] = min(float(graph.weights[edge]), 1.0)
    return WeightedRows.of(len(graph.ids), rows)


class TopicMove(NamedTuple):
    topic: int
    strength: float
    path: tuple[int, ...]  # From a stock up to what the topic moves: itself, an industry or a concept.

    @property
    def target(self) -> int:
        return self.path[-1]


def topics_of_stocks(graph: CoreGraph) -> dict[int, list[TopicMove]]:
    """The topics that move each stock, strongest first."""
    targets, direct, above = topic_targets(graph), defaultdict(list), defaultdict(list)
    for topic in np.flatnonzero(np.diff(targets.starts)).tolist():
        for target, strength in targets.row(topic).items():
            direct[target].append(TopicMove(topic, strength, (target,)))
    edges = zip(graph.sources.tolist(), graph.targets.tolist(), graph.relations, strict=True)
    for source, target, relation in edges if direct else ():
        if relation in ("in_industry", "part_of", "has_concept"):
            above[source].append(target)
    found: dict[int, list[TopicMove]] = {}

    def moves_of(entity: int) -> list[TopicMove]:
        if entity not in found:
            found[entity] = []  # In case the user's own relations have a cycle.
            inherited = [
                one._replace(path=(entity, *one.path)) for up in above[entity] for one in moves_of(up)
            ]
            strongest: dict[int, TopicMove] = {}
            for move in sorted([*direct[entity], *inherited], key=lambda move: -move.strength):
                strongest.setdefault(move.topic, move)
            found[entity] = list(strongest.values())
        return found[entity]

    stocks = (entity for entity, id_ in enumerate(graph.ids) if id_.startswith("stock:"))
    return {stock: moves for stock in stocks if (moves := moves_of(stock))}


def last_closes(graph: CoreGraph) -> Floats:
    """(entities,), each in its own currency. NaN where there is no price."""
    if graph.prices is None:
        return np.full(len(graph.ids), np.nan, np.float32)
    closes: Floats = np.append(graph.prices.last_closes, np.float32("nan"))[
        graph.prices.columns_of(graph.ids)
    ]
    return closes
