"""The core graph: stocks, funds, companies, industries, concepts and topics, with typed edges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file

from models.arrays import Floats, Indices
from models.errors import InputError
from models.events.listings import Listings
from models.graph.co_mentions import NO_CO_MENTIONS, CoMentions
from models.graph.companies import SAME_COMPANY, listings_by_company
from models.graph.master import Master, Relation
from models.graph.names import is_chinese, is_fund_name
from models.graph.prices import Prices
from models.graph.topics import MOVES, default_topic_edges, default_topics

IN_FUND = "in_fund"  # From a stock to a fund. Its weight is the stock's share of the fund.
FUND_EDGES = 25  # Only a fund's largest constituents get an edge. The master's funds list them all.

_FORMAT = 1
_FILE, _PRICES_FILE, _CO_MENTIONS_FILE = "graph.json", "prices.safetensors", "co_mentions.safetensors"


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
    co_mentions: CoMentions = NO_CO_MENTIONS  # Training finds them in the news.

    @classmethod
    def build(cls, master: Master, prices: Prices | None = None) -> "CoreGraph":
        import networkx  # Slow to import, and a worker that only loads a graph can do without it.

        graph = networkx.MultiDiGraph()
        # Keyed by relation, so an edge that is stated twice stands once, with its last weight.
        for edge in (*_memberships(master), *_derived_edges(master), *master.relations):
            graph.add_edge(edge.source, edge.target, key=edge.relation, weight=edge.weight)
        if any(security.industry for security in master.securities):
            graph.add_nodes_from(default_topics())  # One with no default edge may yet learn some.
        index = {entity: number for number, entity in enumerate(sorted(graph))}
        edges = [edge for edge in graph.edges(keys=True, data="weight") if edge[3]]
        return cls(
            master,
            list(index),
            np.array([index[source] for source, _, _, _ in edges], np.int32),
            np.array([index[target] for _, target, _, _ in edges], np.int32),
            np.array([weight for _, _, _, weight in edges], np.float32),
            [relation for _, _, relation, _ in edges],
            prices,
        )

    def with_edges(self, edges: Sequence[Relation]) -> "CoreGraph":
        """More edges between the entities that it has."""
        return replace(
            self,
            sources=np.append(self.sources, np.array([self.index[edge.source] for edge in edges], np.int32)),
            targets=np.append(self.targets, np.array([self.index[edge.target] for edge in edges], np.int32)),
            weights=np.append(self.weights, np.array([edge.weight for edge in edges], np.float32)),
            relations=self.relations + [edge.relation for edge in edges],
        )

    @cached_property
    def listings(self) -> dict[str, tuple[str, ...]]:
        """For each stock whose company has several listings, the ids of them all."""
        return {stock: group for group in listings_by_company(self.master) for stock in group}

    @cached_property
    def fund_entities(self) -> frozenset[int]:
        """The stocks that are funds, whether their holdings are known or not."""
        symbols = [fund.symbol for fund in self.master.funds]
        symbols += [each.symbol for each in self.master.securities if is_fund_name(each.name)]
        return frozenset(self.index[f"stock:{symbol}"] for symbol in symbols)

    @cached_property
    def index(self) -> dict[str, int]:
        return {entity: number for number, entity in enumerate(self.ids)}

    @cached_property
    def master_listings(self) -> Listings:
        """Tells which stock a record's symbol means."""
        return Listings(self.master.securities)

    @cached_property
    def names(self) -> list[str]:
        """What to call each entity in front of a reader."""
        names = {f"stock:{security.symbol}": security.name for security in self.master.securities}
        chinese = sum(map(is_chinese, names.values())) > len(names) / 2
        names |= {entity: each.chinese if chinese else each.name for entity, each in default_topics().items()}
        return [names.get(entity) or entity.partition(":")[2] for entity in self.ids]

    def lists(self, symbol: str) -> bool:
        return f"stock:{symbol}" in self.index

    def save(self, folder: Path) -> None:
        edges = self.sources.tolist(), self.targets.tolist(), self.weights.tolist(), self.relations
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _FILE).write_bytes(msgspec.json.encode(_Stored(_FORMAT, self.master, self.ids, *edges)))
        save_file(self.co_mentions._asdict(), folder / _CO_MENTIONS_FILE)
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
        path = folder / _CO_MENTIONS_FILE
        pairs = CoMentions(**load_file(path)) if path.exists() else NO_CO_MENTIONS
        return cls(stored.master, stored.ids, sources, targets, weights, stored.relations, prices, pairs)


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


def _derived_edges(master: Master) -> Iterator[Relation]:
    listed = {security.symbol for security in master.securities}
    for fund in master.funds:
        for symbol in [symbol for symbol in fund.weights if symbol in listed][:FUND_EDGES]:
            yield Relation(f"stock:{symbol}", IN_FUND, f"stock:{fund.symbol}", fund.weights[symbol])
    for first, *others in listings_by_company(master):
        yield from (Relation(other, SAME_COMPANY, first) for other in others)
    for topic, moved, strength in default_topic_edges(master.securities):
        yield Relation(topic, MOVES, moved, strength)
