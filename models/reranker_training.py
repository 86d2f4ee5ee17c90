"""Adding a neural reranker to a model: training it, then fitting its weight beside the default ranker."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from models.arrays import Floats, Indices
from models.embedding.settings import EmbeddingSettings
from models.events.types import Log
from models.ranking.scoring.neural.examples import Examples
from models.ranking.scoring.neural.impressions import LabelledRequest
from models.ranking.scoring.neural.loop import predict
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.scoring.neural.scorer import NeuralScorer
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.stage import DEPTH, rerank_requests
from models.ranking.scoring.neural.training import train_scorer, training_impressions
from models.ranking.scoring.neural.weight import best_weight
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.replay import Replay, before_each_click
from models.torch_threads import torch_threads
from models.training import fit

logger = logging.getLogger(__name__)


def with_reranker(
    model: Model,
    name: str,
    log: Log,
    settings: NeuralSettings,
    feed: FeedSettings,
    *,
    embedding: EmbeddingSettings = EmbeddingSettings(),  # noqa: B008  It is frozen.
    threads: int | None = None,
    seed: int = 0,
) -> Model:
    """The model, with a reranker trained on the same log. InputError if there are too few clicks."""
    with threadpool_limits(threads), torch_threads(threads):
        impressions, held_from = training_impressions(log, settings, feed, seed)
        scorer = train_scorer(name, model.graph, log, impressions, settings, seed)
        # The model's own first stage has seen the held-out clicks, and would leave a reranker nothing to add.
        past = log.before(held_from)
        earlier = fit(model.graph, model.linker, past, embedding, feed, threads=threads, seed=seed)
        weight = fitted_weight(scorer, Shortlists.of(earlier, log, held_from, feed), feed)
    logger.info("%s gets a weight of %g beside the default", name, weight)
    return replace(model, reranker=Reranker(name, weight, scorer))


class Shortlists(NamedTuple):
    """The default ranker's best candidates just before each click: what a reranker would have been asked."""

    impressions: list[LabelledRequest]
    scores: Floats  # (clicks, depth): the default's, best first, padded with -inf.

    @classmethod
    def of(cls, model: Model, log: Log, start: float, feed: FeedSettings, depth: int = DEPTH) -> "Shortlists":
        replay = Replay(model, replace(feed, ranker="default"))
        impressions, scores = [], []
        for click in before_each_click(replay, log, start):
            pipeline, context = replay.engine.prepare(replay.request([click.user_id]))
            candidates = pipeline.retrieve(context)
            default = pipeline.score(context, candidates)
            [request], [top] = rerank_requests(context, candidates, default, depth)
            places = {candidate.id: place for place, candidate in enumerate(request.candidates)}
            impressions.append(LabelledRequest(request, click.at, places.get(click.article_id, -1)))
            scores.append(np.pad(default[top], (0, depth - len(top)), constant_values=-np.inf))
        return cls(impressions, np.array(scores, dtype=np.float32))

    @property
    def clicked(self) -> Indices:
        """(clicks,): the place of the article that was read, or -1 if it was not on the list."""
        return np.array([impression.clicked for impression in self.impressions], dtype=np.int32)

    def logits(self, scorer: NeuralScorer) -> Floats:
        """(clicks, depth): a network's scores, with its graph as it stood at each click."""
        logits = predict(scorer.network, Examples.of(self.impressions, scorer.text_encoder)).numpy()
        return np.pad(logits, ((0, 0), (0, self.scores.shape[1] - logits.shape[1])))


def fitted_weight(scorer: NeuralScorer, lists: Shortlists, feed: FeedSettings) -> float:
    return best_weight(lists.scores, lists.logits(scorer), lists.clicked, feed.size)
