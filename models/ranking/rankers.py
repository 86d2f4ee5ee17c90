"""Choosing a ranker by its name."""

import logging

from models.arrays import Records
from models.ranking.default.candidates import BUDGET_PER_ITEM
from models.ranking.default.ranker import Default
from models.ranking.others.reranked import Reranked
from models.ranking.others.simple import SCORERS, Simple
from models.ranking.settings import FeedSettings
from models.ranking.view import Ranker
from models.registry.model import Model

log = logging.getLogger(__name__)


def ranker_of(settings: FeedSettings, model: Model, ties: Records) -> Ranker:
    if settings.ranker in SCORERS:
        return Simple(SCORERS[settings.ranker], model.space)
    if settings.ranker.startswith("kg-"):
        from models.ranking.others.kg import knowledge_ranker  # It brings scipy, which is slow to import.

        return knowledge_ranker(settings.ranker, model, ties)
    default = Default(model, ties, BUDGET_PER_ITEM * max(settings.size, 10))
    if settings.reranker is None:
        return default
    if model.reranker is None or model.reranker.name != settings.reranker:
        log.warning("model %s has no %s, so feeds keep the default's order", model.version, settings.reranker)
        return default
    alone = settings.ranker == settings.reranker
    # At a weight of 0 the network would cost time and change nothing.
    return (
        Reranked(default, model.reranker, model.graph, alone) if alone or model.reranker.weight else default
    )
