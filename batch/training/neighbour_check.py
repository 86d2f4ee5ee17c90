"""The gate's check of the vectors against prices: a stock's nearest stocks should move with it."""

import numpy as np

from models.embedding.whole_graph import unit
from models.graph.co_movement import co_movement
from models.graph.prices import Prices
from models.registry.model import Model

NEIGHBOURS = 5
FEWEST_PRICED, MOST_JUDGED = 20, 1000  # Stocks.
# A model scores higher on prices that it trained on, so only a large fall is a fault.
LEAST_SHARE_KEPT, LEAST_FALL = 0.6, 0.05


def neighbour_correlation(model: Model, prices: Prices | None) -> float | None:
    """The mean correlation of a stock with its nearest. None with too few prices to tell."""
    stocks, series = co_movement(model.graph, prices)
    if len(stocks) < FEWEST_PRICED:
        return None
    vectors = unit(model.space.entities[stocks])
    judged = np.arange(0, len(stocks), -(-len(stocks) // MOST_JUDGED))
    cosines = vectors[judged] @ vectors.T
    cosines[np.arange(len(judged)), judged] = -np.inf
    nearest = np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return float(np.einsum("sd,snd->sn", series[judged], series[nearest]).mean())


def compare_neighbours(candidate: Model, live: Model | None) -> tuple[dict[str, float], str | None]:
    """The scores, and what is wrong if anything is.

    The live model's prices are tried too: a candidate fits its own even if they are garbled.
    """
    scores: dict[str, float] = {}
    for prices in (live.graph.prices if live else None, candidate.graph.prices):
        if (new := neighbour_correlation(candidate, prices)) is None:
            continue
        scores = {"neighbours": new}
        if live and (old := neighbour_correlation(live, prices)) is not None:
            scores["live_neighbours"] = old
            if new < min(LEAST_SHARE_KEPT * old, old - LEAST_FALL):
                return scores, (
                    f"a stock's nearest stocks move with it at a correlation of {new:.2f}, against the live"
                    f" model's {old:.2f}; check the prices and the master, or train with --force"
                )
    return scores, None
