"""The wiring: which stages make up the pipeline of each surface, that is, each kind of list."""

import logging
from collections.abc import Callable

from models.ranking.features.groups import FEATURES
from models.ranking.filters import AlreadyReadFilter
from models.ranking.pipeline import Pipeline
from models.ranking.retrieval.co_read import CoReadRetriever
from models.ranking.retrieval.interests import InterestRetriever, LargePortfolioRetriever, TopicRetriever
from models.ranking.retrieval.postings import PostingsBuilder
from models.ranking.retrieval.top import NewestRetriever, TopStoriesRetriever
from models.ranking.retrieval.vectors import CentroidRetriever
from models.ranking.rules.diversity import OnePerThreadRule, ReadThreadRule, StockShareRule
from models.ranking.rules.holdings import HoldingsCoverageRule
from models.ranking.scoring.baselines.simple import SIMPLE_RANKERS, WholeWindowScorer
from models.ranking.scoring.learned import LearnedScorer
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.scoring.neural.stage import RerankStage
from models.ranking.scoring.weights import FeatureWeights
from models.ranking.settings import FeedSettings

log = logging.getLogger(__name__)

CANDIDATES_PER_ITEM = 16


def feed_pipeline(settings: FeedSettings, weights: FeatureWeights, reranker: Reranker | None) -> Pipeline:
    filters = [AlreadyReadFilter()]
    if baseline := _baseline(settings.ranker):
        return Pipeline(filters, [NewestRetriever()], baseline)  # No rules, as baselines are usually defined.
    scorer = LearnedScorer(FEATURES, weights)
    postings = PostingsBuilder(scorer.score_articles)
    return Pipeline(
        filters,
        retrievers=[
            CoReadRetriever(),
            TopStoriesRetriever(postings),
            LargePortfolioRetriever(postings),
            TopicRetriever(postings),
            InterestRetriever(postings),
            CentroidRetriever(postings),
        ],
        candidates_per_item=CANDIDATES_PER_ITEM,
        scorer=scorer,
        reranker=_rerank_stage(settings, reranker),
        rules=[
            ReadThreadRule(),
            HoldingsCoverageRule(),
            OnePerThreadRule(),
            StockShareRule(),
        ],
    )


SURFACES: dict[str, Callable[[FeedSettings, FeatureWeights, Reranker | None], Pipeline]] = {
    "feed": feed_pipeline,
}


def _baseline(name: str) -> WholeWindowScorer | None:
    if name.startswith("kg-"):
        from models.ranking.scoring.baselines.kg import KnowledgeRanker  # scipy is slow to import.

        return WholeWindowScorer(KnowledgeRanker(name).score_window)
    return WholeWindowScorer(SIMPLE_RANKERS[name]) if name in SIMPLE_RANKERS else None


def _rerank_stage(settings: FeedSettings, reranker: Reranker | None) -> RerankStage | None:
    if settings.reranker is None:
        return None
    if reranker is None or reranker.name != settings.reranker:
        log.warning("the model has no %s, so feeds keep the default's order", settings.reranker)
        return None
    alone = settings.ranker == settings.reranker
    # At a weight of 0 the network would cost time and change nothing.
    return RerankStage(reranker, alone) if alone or reranker.weight else None
