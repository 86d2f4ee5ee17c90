"""The wiring: which stages make up the pipeline of each surface, that is, each kind of list."""

import logging
from collections.abc import Callable, Sequence

from models.arrays import Floats
from models.ranking.features.groups import FEATURES
from models.ranking.filters import AlreadyReadFilter
from models.ranking.narrowing import RelevanceFilter, relevance_of
from models.ranking.pipeline import Pipeline
from models.ranking.preference_filters import EntitlementFilter, LanguageFilter, MuteFilter
from models.ranking.request import Context, Filter
from models.ranking.retrieval.best_first import BestFirstRetriever
from models.ranking.retrieval.co_read import CoReadRetriever
from models.ranking.retrieval.interests import InterestRetriever, LargePortfolioRetriever, TopicRetriever
from models.ranking.retrieval.pins import PinRetriever
from models.ranking.retrieval.postings import PostingsBuilder
from models.ranking.retrieval.top import NewestRetriever, TopStoriesRetriever
from models.ranking.retrieval.vectors import CentroidRetriever
from models.ranking.rules.diversity import OnePerThreadRule, ReadThreadRule, StockShareRule
from models.ranking.rules.feedback import IgnoredStoryRule, NotInterestedRule
from models.ranking.rules.holdings import HoldingsCoverageRule
from models.ranking.rules.pins import PinRule
from models.ranking.scoring.baselines.simple import SIMPLE_RANKERS, WholeWindowScorer
from models.ranking.scoring.learned import LearnedScorer
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.scoring.neural.stage import RerankStage
from models.ranking.scoring.weights import FeatureWeights
from models.ranking.settings import FeedSettings

log = logging.getLogger(__name__)

CANDIDATES_PER_ITEM = 16

ACCESS_FILTERS: tuple[Filter, ...] = (EntitlementFilter(),)  # What a user may not see, on any surface.
# What they do not want in a list, but may open.
PREFERENCE_FILTERS: tuple[Filter, ...] = (MuteFilter(), LanguageFilter())


def feed_pipeline(settings: FeedSettings, weights: FeatureWeights, reranker: Reranker | None) -> Pipeline:
    filters = [*ACCESS_FILTERS, *PREFERENCE_FILTERS, AlreadyReadFilter()]
    if baseline := _baseline(settings.ranker):
        # No rules but the editors', as baselines are usually defined.
        return Pipeline(filters, [NewestRetriever()], baseline, [PinRule()])
    scorer = LearnedScorer(FEATURES, weights)
    postings = PostingsBuilder(scorer.score_articles)
    return Pipeline(
        filters,
        retrievers=[
            PinRetriever(),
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
            NotInterestedRule(),
            IgnoredStoryRule(),
            ReadThreadRule(),
            HoldingsCoverageRule(),
            OnePerThreadRule(),
            StockShareRule(),
            PinRule(),
        ],
    )


def list_pipeline(*_: object) -> Pipeline:
    """The stories that answer the request, most relevant first, whether or not the user has read them."""
    return _best_first([*ACCESS_FILTERS, *PREFERENCE_FILTERS, RelevanceFilter()], _relevance)


def article_pipeline(*_: object) -> Pipeline:
    """An article and the others of its thread."""
    return _best_first([*ACCESS_FILTERS, RelevanceFilter()], _relevance, one_per_thread=False)


def newest_first(pipeline: Pipeline) -> Pipeline:
    return _best_first(pipeline.filters, lambda context: context.window.recency())


SURFACES: dict[str, Callable[[FeedSettings, FeatureWeights, Reranker | None], Pipeline]] = {
    "feed": feed_pipeline,
    **dict.fromkeys(("stock", "related", "search", "alerts"), list_pipeline),
    "article": article_pipeline,
}


def _best_first(
    filters: Sequence[Filter], score_window: Callable[[Context], Floats], *, one_per_thread: bool = True
) -> Pipeline:
    retriever = BestFirstRetriever(score_window, one_per_thread)
    return Pipeline(filters, [retriever], WholeWindowScorer(score_window), candidates_per_item=1)


def _relevance(context: Context) -> Floats:
    return context.cached(relevance_of)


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
