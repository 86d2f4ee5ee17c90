"""The stocks nearest to a stock, by the vectors that feeds and alerts use."""

from collections.abc import Collection

import numpy as np
from msgspec import Struct

from models.embedding.space import Space
from models.embedding.whole_graph import unit
from models.errors import InputError
from models.graph.common_ground import CommonGround
from models.graph.core import CoreGraph


class RelatedStock(Struct, frozen=True, gc=False):
    symbol: str
    score: float  # The cosine.
    reason: str


class RelatedStocks:
    """Build it once for a model. A query is then one product with the stocks' vectors."""

    def __init__(self, graph: CoreGraph, space: Space) -> None:
        self.symbols = [security.symbol for security in graph.master.securities]
        self._rows = {symbol: row for row, symbol in enumerate(self.symbols)}
        self._entities = np.array([graph.index[f"stock:{symbol}"] for symbol in self.symbols], np.int32)
        self._vectors = unit(space.entities[self._entities])
        self._is_fund = np.isin(self._entities, list(graph.fund_entities))
        self._common_ground = CommonGround(graph)

    def __contains__(self, symbol: str) -> bool:
        return symbol in self._rows

    def of(self, symbol: str, limit: int, without: Collection[str] = ()) -> list[RelatedStock]:
        """Nearest first, and none of `without`. Only a fund has funds among its neighbours."""
        if (row := self._rows.get(symbol)) is None:
            raise InputError(f"{symbol} is not in the model's master")
        cosines = self._vectors @ self._vectors[row]
        allowed = self._is_fund[row] | ~self._is_fund
        allowed[[row, *(self._rows[each] for each in without if each in self._rows)]] = False
        others = np.flatnonzero(allowed)
        if len(others) > limit:
            others = others[np.argpartition(-cosines[others], limit)[:limit]]
        others = others[np.lexsort((others, -cosines[others]))]
        reasons = self._common_ground.between(int(self._entities[row]), self._entities[others].tolist())
        return [
            RelatedStock(self.symbols[other], round(cosine, 4), reason)
            for other, cosine, reason in zip(others.tolist(), cosines[others].tolist(), reasons, strict=True)
        ]
