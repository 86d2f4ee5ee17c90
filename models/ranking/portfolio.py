"""What each user is exposed to: their positions by size, with options and funds looked through."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, kernel, leaf
from models.events.keys import key_of
from models.graph.core import FUND_EDGES, CoreGraph
from models.graph.exposure import WeightedRows, fund_constituents, last_closes
from models.ranking.index.key_table import key_table, put, row_of
from models.users.history import Histories

# How a user stands to a stock, weakest first. From IN_FUND up they have money at stake.
FORMERLY_TRADED, WATCHED, IN_FUND, OPTION, SHORT, LONG = range(6)
STAKE = np.dtype(
    [
        ("entity", "i4"),
        ("stance", "i4"),
        ("fund", "i4"),  # For IN_FUND, the one of their funds that holds most of it.
        ("exposure", "f4"),  # Its size as a share of their largest position, or 0 if they hold none.
        ("trades", "i8"),  # 0 if it comes only from funds.
        ("last", "f8"),
    ]
)
SMALLEST_CONSTITUENT = 0.01  # Of its fund. News on a smaller one hardly moves the fund.
CONTRACT_SHARES = (
    100  # An option is sized by the shares that it is on. Its own price says little of its risk.
)


class SecurityTables(NamedTuple):
    """What kernels need to know of a graph's securities."""

    entity_of_symbol: Records  # A key table.
    closes: Floats  # (entities,), NaN if unknown.
    constituents: WeightedRows  # Of each fund, only the large ones.

    @classmethod
    def of(cls, graph: CoreGraph) -> "SecurityTables":
        symbols = [entity.removeprefix("stock:") for entity in graph.ids]
        table = key_table(_keys(list(map(option_root, symbols))), 2 * len(symbols))
        put(table, _keys(symbols), np.arange(len(symbols), dtype=np.int32))  # A real symbol beats a root.
        whole = fund_constituents(graph)
        large = {
            fund: {
                stock: weight
                for stock, weight in list(whole.row(fund).items())[:FUND_EDGES]
                if weight >= SMALLEST_CONSTITUENT
            }
            for fund in np.flatnonzero(np.diff(whole.starts)).tolist()
        }
        return cls(table, last_closes(graph), WeightedRows.of(len(symbols), large))

    def funds_of_stocks(self) -> dict[int, list[int]]:
        funds = defaultdict(list)
        for fund in np.flatnonzero(np.diff(self.constituents.starts)).tolist():
            for stock in self.constituents.row(fund):
                funds[stock].append(fund)
        return dict(funds)


def option_root(symbol: str) -> str:
    """An option's code has no mark before a share class."""
    return symbol.replace(".", "").replace("-", "")


def _keys(symbols: list[str]) -> Keys:
    return np.array(list(map(key_of, symbols)), np.int64)


@kernel
def stakes_of(histories: Histories, securities: SecurityTables) -> tuple[Indices, Records]:
    """User i's are `stakes[starts[i]:starts[i + 1]]`, one to an entity."""
    positions, constituents = histories.positions, securities.constituents
    entities, room = np.empty(len(positions), np.int32), len(positions)
    for i, position in enumerate(positions):
        entity = entities[i] = row_of(securities.entity_of_symbol, position["underlying"] or position["key"])
        if entity >= 0:
            room += constituents.starts[entity + 1] - constituents.starts[entity]
    starts, stakes = np.zeros_like(histories.position_starts), np.empty(room, STAKE)
    sizes, place_of = np.empty(len(positions)), np.zeros(len(securities.closes), np.int32)
    for user in range(len(starts) - 1):
        own = slice(histories.position_starts[user], histories.position_starts[user + 1])
        _fill_sizes(positions[own], entities[own], securities.closes, sizes[own])
        first = found = starts[user]
        for i in range(own.start, own.stop):
            position = positions[i]
            if entities[i] >= 0 and (position["held"] or not position["underlying"]):
                found = _find_or_add(stakes, first, found, place_of, entities[i])
                stake = stakes[place_of[entities[i]]]
                stake["stance"] = max(stake["stance"], _stance(position))
                stake["exposure"] = min(stake["exposure"] + sizes[i], 1)
                stake["trades"] += position["trades"]
                stake["last"] = max(stake["last"], position["last"])
        starts[user + 1] = _look_through_funds(stakes, first, found, place_of, constituents)
    return starts, stakes[: starts[-1]]


@leaf
def _stance(position: Records) -> int:
    if not position["held"]:
        return WATCHED if position["watched"] else FORMERLY_TRADED
    if position["underlying"]:
        return OPTION
    return LONG if position["direction"] > 0 else SHORT


@leaf
def _shares(position: Records) -> float:
    return float(abs(position["quantity"]) * (CONTRACT_SHARES if position["underlying"] else 1))


@leaf
def _fill_sizes(positions: Records, entities: Indices, closes: Floats, sizes: Records) -> None:
    """As shares of the largest. A missing price, or a missing size, is taken to be the user's average."""
    prices = priced = 0.0
    for i, position in enumerate(positions):
        shares = _shares(position)
        if entities[i] < 0 or not position["held"]:
            sizes[i] = 0
        elif not shares > 0:
            sizes[i] = np.inf
        else:
            is_valued = position["value"] > 0 and not position["underlying"]
            sizes[i] = position["value"] if is_valued else shares * closes[entities[i]]
            if sizes[i] > 0:
                prices, priced = prices + sizes[i] / shares, priced + 1
    total = sized = largest = 0.0
    for i, position in enumerate(positions):
        if np.isnan(sizes[i]):
            sizes[i] = _shares(position) * (prices / priced if priced else 1)
        if 0 < sizes[i] < np.inf:
            total, sized, largest = total + sizes[i], sized + 1, max(largest, sizes[i])
    for i in range(len(sizes)):
        if sizes[i] == np.inf:
            sizes[i] = total / sized / largest if sized else 1
        elif sizes[i] > 0:
            sizes[i] /= largest


@leaf
def _look_through_funds(
    stakes: Records, first: int, found: int, place_of: Indices, constituents: WeightedRows
) -> int:
    """Adds the large constituents of the funds that a user has a position in. Gives the stakes' new end."""
    for place in range(first, found):
        fund = stakes[place]
        if fund["stance"] <= IN_FUND:
            continue
        for cell in range(constituents.starts[fund["entity"]], constituents.starts[fund["entity"] + 1]):
            entity, exposure = constituents.entities[cell], fund["exposure"] * constituents.weights[cell]
            if constituents.starts[entity + 1] > constituents.starts[entity]:
                continue  # A fund of funds lists the inner fund's stocks too.
            found = _find_or_add(stakes, first, found, place_of, entity)
            stake = stakes[place_of[entity]]
            if stake["stance"] <= IN_FUND and exposure >= stake["exposure"]:
                stake["stance"], stake["fund"] = IN_FUND, fund["entity"]
            stake["exposure"] = min(stake["exposure"] + exposure, 1)
            stake["last"] = max(stake["last"], fund["last"])
    return found


@leaf
def _find_or_add(stakes: Records, first: int, found: int, place_of: Indices, entity: int) -> int:
    """Afterwards `place_of[entity]` is the user's stake in it. Gives where their stakes end."""
    if first <= place_of[entity] < found and stakes[place_of[entity]]["entity"] == entity:
        return found
    stake, place_of[entity] = stakes[found], found
    stake["entity"], stake["stance"], stake["fund"] = entity, FORMERLY_TRADED, -1
    stake["exposure"], stake["trades"], stake["last"] = 0, 0, -np.inf
    return found + 1
