"""The core graph: stocks, companies, industries and concepts, and the typed edges between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from models.arrays import Floats, Indices
from models.errors import InputError
from models.graph.master import Master, Relation
from models.graph.prices import Prices

_FORMAT = 1
_FILE, _PRICES_FILE = "graph.json", "prices.safetensors"


class _Header(msgspec.Struct):
    format: int


class _Stored(_Header):
    master: Master
    ids: list[str]
    sources: list[int]
    targets: list[int]
    weights: list[float]
    relations: list[str]


@dataclass(frozen=True, eq=False)
class CoreGraph:
    """Entities are numbered by their place in `ids`, which is sorted.

    `sources`, `targets`, `weights` and `relations` are (edges,), each edge given once in its own direction.
    """

    master: Master
    ids: list[str]
    sources: Indices
    targets: Indices
    weights: Floats
    relations: list[str]
    prices: Prices | None = None

    @classmethod
    def build(cls, master: Master, prices: Prices | None = None) -> "CoreGraph":
        import networkx  # Slow to import, and a worker that only loads a graph can do without it.

        graph = networkx.MultiDiGraph()
        # Keyed by relation, so an edge that is stated twice stands once, with its last weight.
        for edge in (*_memberships(master), *master.relations):
            graph.add_edge(edge.source, edge.target, key=edge.relation, weight=edge.weight)
        index = {entity: number for number, entity in enumerate(sorted(graph))}
        edges = list(graph.edges(keys=True, data="weight"))
        return cls(
            master,
            list(index),
            np.array([index[source] for source, _, _, _ in edges], np.int32),
            np.array([index[target] for _, target, _, _ in edges], np.int32),
            np.array([weight for _, _, _, weight in edges], np.float32),
            [relation for _, _, relation, _ in edges],
            prices,
        )

    @cached_property
    def index(self) -> dict[str, int]:
        return {entity: number for number, entity in enumerate(self.ids)}

    @cached_property
    def names(self) -> list[str]:
        """What to call each entity in front of a reader."""
        stocks = {f"stock:{security.symbol}": security.name for security in self.master.securities}
        return [stocks.get(entity) or entity.partition(":")[2] for entity in self.ids]

    def save(self, folder: Path) -> None:
        edges = self.sources.tolist(), self.targets.tolist(), self.weights.tolist(), self.relations
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _FILE).write_bytes(msgspec.json.encode(_Stored(_FORMAT, self.master, self.ids, *edges)))
        if self.prices:
            self.prices.save(folder / _PRICES_FILE)

    @classmethod
    def load(cls, folder: Path) -> "CoreGraph":
        data = (folder / _FILE).read_bytes()
        if (found := msgspec.json.decode(data, type=_Header).format) != _FORMAT:
            raise InputError(f"{folder / _FILE} has format {found}, and this version reads only {_FORMAT}")
        stored = msgspec.json.decode(data, type=_Stored)
        sources, targets = np.array(stored.sources, np.int32), np.array(stored.targets, np.int32)
        weights = np.array(stored.weights, np.float32)
        prices = Prices.load(folder / _PRICES_FILE) if (folder / _PRICES_FILE).exists() else None
        return cls(stored.master, stored.ids, sources, targets, weights, stored.relations, prices)


def _memberships(master: Master) -> Iterator[Relation]:
    for security in master.securities:
        stock = f"stock:{security.symbol}"
        # Even a bare symbol and name gets this edge, and so a vector of its own.
        yield Relation(stock, "issued_by", f"company:{security.company or security.name}")
        for levels in security.industries:
            yield Relation(stock, "in_industry", f"industry:{levels[-1]}")
            for broad, narrow in pairwise(levels):
                yield Relation(f"industry:{narrow}", "part_of", f"industry:{broad}")
        for concept in security.concepts:
            yield Relation(stock, "has_concept", f"concept:{concept}")
