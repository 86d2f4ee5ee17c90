"""The gate's checks that need no clicks. Each returns what is wrong, or None."""

import numpy as np

from models.embedding.whole_graph import unit
from models.graph.master import Master
from models.registry.model import Model

COLLAPSED_COSINE = 0.999
FEWEST_STOCKS = 20  # A handful of stocks in one industry may rightly be all alike.


def lost_stocks(live: Master, new: Master, share: float) -> str | None:
    """A truncated or garbled file loses stocks. One twice the size is another market, not an accident."""
    lost = {each.symbol for each in live.securities} - {each.symbol for each in new.securities}
    if len(lost) <= share * len(live.securities) or len(new.securities) >= 2 * len(live.securities):
        return None
    return (
        f"the master lost {len(lost)} of the live model's {len(live.securities)} stocks, such as {min(lost)};"
        " if that is meant, train with --force"
    )


def unsound(model: Model) -> str | None:
    parts = {"vectors": model.space, **vars(model.ranker)}
    for name, part in parts.items():
        if not all(
            np.isfinite(array).all() for array in vars(part).values() if isinstance(array, np.ndarray)
        ):
            return f"there are NaN or infinite values in the model's {name}"
    if model.reranker and not np.isfinite(model.reranker.weight):
        return "the reranker's weight is NaN or infinite"
    stocks = unit(model.space.entities[[entity.startswith("stock:") for entity in model.graph.ids]])
    if not stocks.any(axis=1).all():
        return "the vectors have collapsed: some stocks' are zero"
    # The squared length of the mean of unit vectors is their mean cosine.
    cosine = float(np.square(stocks.mean(axis=0)).sum())
    if len(stocks) >= FEWEST_STOCKS and cosine > COLLAPSED_COSINE:
        return f"the vectors have collapsed: the mean cosine between stocks is {cosine:.4f}"
    return None
