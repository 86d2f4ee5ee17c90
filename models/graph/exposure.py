"""What a holding is exposed to, as arrays over the graph's entities that kernels can read."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.graph.core import CoreGraph
from models.graph.topics import MARKET, MARKET_STRENGTH, MOVES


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

    An industry stands for the narrower ones below it too. The market moves every sector, but has no edge to
    them: that would bring all stocks within a few steps of each other.
    """
    rows: dict[int, dict[int, float]] = defaultdict(dict)
    if MARKET in graph.index:
        sectors = {chain[0] for security in graph.master.securities for chain in security.industries}
        rows[graph.index[MARKET]] = {
            graph.index[f"industry:{name}"]: MARKET_STRENGTH for name in sorted(sectors)
        }
    for edge in np.flatnonzero(np.array(graph.relations, str) == MOVES).tolist():
        if graph.ids[topic := int(graph.sources[edge])].startswith("topic:"):
            rows[topic][int(graph.targets[edge])] = min(float(graph.weights[edge]), 1.0)
    return WeightedRows.of(len(graph.ids), rows)


def main_listings(graph: CoreGraph) -> Indices:
    """(entities,): one stock that stands for all the listings of a company. Any other entity is itself."""
    main = np.arange(len(graph.ids), dtype=np.int32)
    for stock, listings in graph.listings.items():
        main[graph.index[stock]] = graph.index[listings[0]]
    return main


def last_closes(graph: CoreGraph) -> Floats:
    """(entities,), each in its own currency. NaN where there is no price."""
    if graph.prices is None:
        return np.full(len(graph.ids), np.nan, np.float32)
    closes: Floats = np.append(graph.prices.last_closes, np.float32("nan"))[
        graph.prices.columns_of(graph.ids)
    ]
    return closes
