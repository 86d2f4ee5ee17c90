"""How a model is made from a log. The nightly job and `evaluate` share it, so they train alike."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from models.embedding.settings import EmbeddingSettings
from models.errors import InputError
from models.events.types import Log, News
from models.graph.core import CoreGraph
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
        if self.feed.reranker is None:
            return model
        from models.reranker_training import with_reranker  # It imports torch.

        return with_reranker(
            model,
            self.feed.reranker,
            log,
            self.neural,
            self.feed,
            embedding=self.embedding,
            threads=self.threads,
        )
