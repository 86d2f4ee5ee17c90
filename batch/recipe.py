"""How a model is made from a log. The nightly job and `evaluate` share it, so they train alike."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from models.embedding.settings import EmbeddingSettings
from models.errors import InputError
from models.events.types import Article, Log, News
from models.graph.core import CoreGraph
from models.graph.prices import Prices
from models.news.importance.training import train_importance
from models.news.linking.linker import Linker
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.training import fit

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    linking: LinkingSettings
    embedding: EmbeddingSettings
    feed: FeedSettings
    neural: NeuralSettings
    threads: int | None = None  # None is every core.
    trial_reranker: str | None = None  # One that an experiment needs, though `feed` may not.

    def linker(
        self,
        graph: CoreGraph,
        news: Sequence[News],
        labelled: Path | None = None,
        previous: Linker | None = None,
    ) -> Linker:
        return train_linker(
            graph, news, self.linking, labelled=labelled, previous=previous, threads=self.threads
        )

    def link_and_learn_importance(
        self,
        linker: Linker,
        news: Sequence[News],
        learnable: Callable[[list[Article]], Log],
        prices: Prices | None,
        previous: Linker | None = None,
    ) -> tuple[Linker, list[Article]]:
        """The linker with importance trained, and all the news as it links them. Each story is read once.

        `learnable` makes the log to learn from, given the linked news.
        """
        articles, passages = [], {}
        for analysis in linker.analyse(news):
            articles.append(linker.article(analysis))
            passages[analysis.story.id] = analysis.passages()
        importance = train_importance(
            learnable(articles), passages, prices, previous.importance if previous else None
        )
        if importance == linker.importance:
            return linker, articles
        linker = linker.with_importance(importance)
        return linker, [linker.assessed(article, passages[article.id]) for article in articles]

    def model(self, graph: CoreGraph, linker: Linker, log: Log) -> Model:
        model = self.base_model(graph, linker, log)
        try:
            return self.with_reranker(model, log)
        except InputError as error:  # A new installation has no clicks yet, and needs a model all the same.
            logger.warning("this model has no reranker, so feeds keep the default's order: %s", error)
            return model

    def base_model(self, graph: CoreGraph, linker: Linker, log: Log) -> Model:
        """Enough for every ranker but the neural ones."""
        return fit(graph, linker, log, self.embedding, self.feed, threads=self.threads)

    def with_reranker(self, model: Model, log: Log) -> Model:
        """Adds the neural model that the ranker needs, if it needs one."""
        if (name := self.feed.reranker or self.trial_reranker) is None:
            return model
        from models.reranker_training import with_reranker  # It imports torch.

        return with_reranker(
            model,
            name,
            log,
            self.neural,
            self.feed,
            embedding=self.embedding,
            threads=self.threads,
        )
