"""Training a reranker: words, the network's tables, the network, then its weight beside the default."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from sys import intern

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from models import training as first_stage
from models.embedding.settings import EmbeddingSettings
from models.errors import InputError
from models.events.types import Log
from models.graph.core import CoreGraph
from models.neural.examples import Examples
from models.neural.impressions import Impression, impressions_of
from models.neural.loop import fit
from models.neural.network import Corpus, Network
from models.neural.reranker import Reranker
from models.neural.scorer import NETWORKS, Scorer
from models.neural.settings import NeuralSettings
from models.neural.shortlists import Shortlists
from models.neural.texts import Lexicon, title_and_body
from models.neural.weight import best_weight
from models.neural.words import Vocabulary, word_vectors
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.threads import torch_threads

logger = logging.getLogger(__name__)

MIN_CLICKS = 50
_HELD_OUT = 0.1  # The latest share of clicks fits the weight, and the share before it stops the training.
_ARTICLES = 100_000  # The latest, for word vectors.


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
        earlier = first_stage.fit(
            model.graph, model.linker, past, embedding, feed, threads=threads, seed=seed
        )
        weight = fitted_weight(scorer, Shortlists.of(earlier, log, held_from, feed), feed)
    logger.info("%s gets a weight of %g beside the default", name, weight)
    return replace(model, reranker=Reranker(name, weight, scorer))


def training_impressions(
    log: Log, settings: NeuralSettings, feed: FeedSettings, seed: int = 0
) -> tuple[list[Impression], float]:
    """What the network may learn from, and the time from which clicks are held out for its weight."""
    popular = settings.negatives * 3 // 4
    latest = deque(impressions_of(log, feed.window, settings.negatives, popular, seed), settings.max_clicks)
    held_from = latest[int(len(latest) * (1 - _HELD_OUT))].at if latest else 0.0
    earlier = [impression for impression in latest if impression.at < held_from]
    if len(earlier) < MIN_CLICKS:
        raise InputError(
            f"a reranker needs {MIN_CLICKS} clicks on live articles to train on, and there are {len(earlier)}"
        )
    return earlier, held_from


def fitted_weight(scorer: Scorer, lists: Shortlists, feed: FeedSettings) -> float:
    return best_weight(lists.scores, lists.logits(scorer), lists.clicked, feed.size)


def train_scorer(
    name: str,
    graph: CoreGraph,
    log: Log,
    impressions: Sequence[Impression],
    settings: NeuralSettings,
    seed: int = 0,
) -> Scorer:
    """Train on impressions in time order, stopping by the latest of them."""
    kind = NETWORKS[name]
    kind.check(settings.without)
    corpus = corpus_of(graph, log, settings, seed)
    examples = Examples.of(impressions, corpus.lexicon)
    return Scorer(trained_network(kind, tables_of(kind, corpus), examples, settings, seed), corpus.lexicon)


def corpus_of(graph: CoreGraph, log: Log, settings: NeuralSettings, seed: int = 0) -> Corpus:
    sentences = [
        [intern(word) for part in title_and_body(article) for word in part]
        for article in log.articles[-_ARTICLES:]
    ]
    lexicon = Lexicon(Vocabulary.of(sentences), graph)
    words = torch.from_numpy(word_vectors(sentences, lexicon.vocabulary, settings.dim, seed))
    return Corpus(log, lexicon, words, settings, seed)


def tables_of(kind: type[Network], corpus: Corpus) -> dict[str, Tensor]:
    torch.manual_seed(corpus.seed)
    return {"words": corpus.words, **kind.prepare(corpus)}


def trained_network(
    kind: type[Network],
    tables: dict[str, Tensor],
    examples: Examples,
    settings: NeuralSettings,
    seed: int = 0,
) -> Network:
    torch.manual_seed(seed)
    network = kind(tables, settings.without)
    fit(network, examples, int(len(examples.times) * (1 - _HELD_OUT)), settings)
    return network
