"""The edges that the nightly walks follow, and how much of a walk each kind of edge gets.

An edge has a weight for each direction. A stock has a few edges in the core graph and may have thousands to
articles and users, so at equal weights more news would only drown what is known of it. Each kind of evidence
has a budget instead. Weights are relative to that of a stock's edge to its industry, which is 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Indices
from models.graph.co_movement import co_movement
from models.graph.companies import SAME_COMPANY
from models.graph.core import FUND_EDGES, IN_FUND, CoreGraph
from models.graph.topics import MOVES

# Factors on the core graph's weights, from source to target and back. A topic moves industries that have
# nothing else in common, so walks seldom enter one.
CORE_FACTORS = {"part_of": (4.0, 4.0), SAME_COMPANY: (20.0, 20.0), MOVES: (1.0, 0.05)}
CO_MENTION = 0.3  # Times the pair's strength,
SAME_SECTOR, SAME_INDUSTRY = 4.0, 6.0  # and more where the master bears the pair out.
CO_MOVEMENT, CO_MOVERS = 10.0, 6  # A stock's budget, and among how many stocks it is shared.
CO_MOVEMENT_BACK = 0.2
TEMPERATURE = 0.2  # A correlation lower by this much has 1/e of the weight.
ARTICLE_SHARE, USER_SHARE = 0.1, 0.25  # The budgets of an entity's log edges, as shares of its others.
_BLOCK = 512  # Stocks whose correlations are in memory at once.


class WalkEdges(NamedTuple):
    sources: Indices
    targets: Indices
    weights: Floats  # From source to target.
    back_weights: Floats

    @classmethod
    def of(cls, sources: ArrayLike, targets: ArrayLike, forth: ArrayLike, back: ArrayLike) -> "WalkEdges":
        ends = np.asarray(sources, np.int32), np.asarray(targets, np.int32)
        return cls(*ends, np.asarray(forth, np.float32), np.asarray(back, np.float32))

    @classmethod
    def joined(cls, *parts: "WalkEdges") -> "WalkEdges":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def walk_edges(
    graph: CoreGraph, sources: Indices, targets: Indices, counts: Floats, first_user: int
) -> WalkEdges:
    """The arrays are the log's edges, each from an article or a user. Entities are the first nodes."""
    known = WalkEdges.joined(_core(graph), _co_mentioned(graph), *_co_moving(graph))
    count = len(graph.ids)
    totals = np.bincount(known.sources, known.weights, count) + np.bincount(
        known.targets, known.back_weights, count
    )
    back = counts.copy()
    for kind, share in ((sources < first_user, ARTICLE_SHARE), (sources >= first_user, USER_SHARE)):
        edges = np.flatnonzero(kind & (targets < count))
        back[edges] = _within_budget(targets[edges], counts[edges], share * np.maximum(totals, 1))
    return WalkEdges.joined(known, WalkEdges(sources, targets, counts, back))


def _within_budget(nodes: Indices, weights: Floats, budgets: np.ndarray) -> Floats:
    """Scales down the weights of each node whose total is over its budget."""
    scaled: Floats = weights * np.minimum(1, budgets[nodes] / np.bincount(nodes, weights)[nodes])
    return scaled


def _core(graph: CoreGraph) -> WalkEdges:
    factors = np.array([CORE_FACTORS.get(relation, (1.0, 1.0)) for relation in graph.relations]).reshape(
        -1, 2
    )
    forth, back = graph.weights * factors.T
    # Co-holding: a narrow fund joins its stocks as an industry does, and a broad one hardly at all.
    sizes = {graph.index[f"stock:{fund.symbol}"]: len(fund.weights) for fund in graph.master.funds}
    held = np.flatnonzero((np.array(graph.relations, str) == IN_FUND) & np.isin(graph.targets, list(sizes)))
    narrowness = np.array([min(1, FUND_EDGES / sizes[fund]) ** 2 for fund in graph.targets[held].tolist()])
    forth[held] = _within_budget(graph.sources[held], narrowness, np.ones(len(graph.ids)))
    back[held] *= 100  # A fund's walks go to its stocks, and not to its name or its own industry.
    return WalkEdges.of(graph.sources, graph.targets, forth, back)


def _classes(graph: CoreGraph) -> Indices:
    """(2, entities): each stock's sector and narrowest industry. An entity with none stands for itself."""
    classes = np.tile(np.arange(len(graph.ids), dtype=np.int32), (2, 1))
    for security in graph.master.securities:
        if chain := security.industry:
            classes[:, graph.index[f"stock:{security.symbol}"]] = [
                graph.index[f"industry:{chain[n]}"] for n in (0, -1)
            ]
    return classes


def _co_mentioned(graph: CoreGraph) -> WalkEdges:
    first, second, _, strengths = graph.co_mentions
    same_sector, same_industry = (classes[first] == classes[second] for classes in _classes(graph))
    weights = CO_MENTION * strengths * (1 + SAME_SECTOR * same_sector + SAME_INDUSTRY * same_industry)
    return WalkEdges.of(first, second, weights, weights)


def _co_moving(graph: CoreGraph) -> Iterator[WalkEdges]:
    """Each stock's closest movers. The shorter the prices, the more its industry has a say in which."""
    movement = co_movement(graph, graph.prices)
    stocks, series = movement
    sectors, industries = _classes(graph)[:, stocks]
    is_fund = np.isin(stocks, list(graph.fund_entities))
    width = min(CO_MOVERS, len(stocks))
    for start in range(0, len(stocks), _BLOCK):
        own = np.arange(start, min(start + _BLOCK, len(stocks)))
        correlations = series[own] @ series.T
        prior = (industries[own, None] == industries) + np.float32(0.5) * (sectors[own, None] == sectors)
        scores = correlations + np.float32(movement.standard_error) * prior
        scores[:, is_fund] = scores[own - start, own] = -9  # A fund would be every stock's closest.
        best = np.argpartition(-scores, width - 1, axis=1)[:, :width]
        scores = np.take_along_axis(scores, best, axis=1)
        weights = np.exp(scores / TEMPERATURE)
        weights *= CO_MOVEMENT / weights.sum(axis=1, keepdims=True)
        rows, places = np.nonzero(scores > 2.5 * movement.standard_error)  # Less may well be chance.
        kept = weights[rows, places]
        yield WalkEdges.of(stocks[own[rows]], stocks[best[rows, places]], kept, CO_MOVEMENT_BACK * kept)
