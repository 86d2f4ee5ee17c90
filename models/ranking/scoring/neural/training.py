"""Training a reranker: word vectors, the network's frozen tables, then the network."""

from collections import deque
from collections.abc import Sequence
from sys import intern

import torch
from torch import Tensor

from models.errors import InputError
from models.events.types import Log
from models.graph.core import CoreGraph
from models.ranking.scoring.neural.examples import Examples
from models.ranking.scoring.neural.impressions import LabelledRequest, impressions_of
from models.ranking.scoring.neural.loop import fit
from models.ranking.scoring.neural.network import Corpus, RerankerNetwork
from models.ranking.scoring.neural.scorer import NETWORKS, NeuralScorer
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.texts import TextEncoder, title_and_body
from models.ranking.scoring.neural.words import Vocabulary, word_vectors
from models.ranking.settings import FeedSettings

MIN_CLICKS = 50
_HELD_OUT = 0.1  # The latest share of clicks fits the weight, and the share before it stops the training.
_ARTICLES = 100_000  # The latest, for word vectors.


def training_impressions(
    log: Log, settings: NeuralSettings, feed: FeedSettings, seed: int = 0
) -> tuple[list[LabelledRequest], float]:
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


def train_scorer(
    name: str,
    graph: CoreGraph,
    log: Log,
    impressions: Sequence[LabelledRequest],
    settings: NeuralSettings,
    seed: int = 0,
) -> NeuralScorer:
    """Train on impressions in time order, stopping by the latest of them."""
    kind = NETWORKS[name]
    kind.check(settings.without)
    corpus = corpus_of(graph, log, settings, seed)
    examples = Examples.of(impressions, corpus.text_encoder)
    return NeuralScorer(
        trained_network(kind, tables_of(kind, corpus), examples, settings, seed), corpus.text_encoder
    )


def corpus_of(graph: CoreGraph, log: Log, settings: NeuralSettings, seed: int = 0) -> Corpus:
    sentences = [
        [intern(word) for part in title_and_body(article) for word in part]
        for article in log.articles[-_ARTICLES:]
    ]
    text_encoder = TextEncoder(Vocabulary.of(sentences), graph)
    words = torch.from_numpy(word_vectors(sentences, text_encoder.vocabulary, settings.dim, seed))
    return Corpus(log, text_encoder, words, settings, seed)


def tables_of(kind: type[RerankerNetwork], corpus: Corpus) -> dict[str, Tensor]:
    torch.manual_seed(corpus.seed)
    return {"words": corpus.words, **kind.prepare(corpus)}


def trained_network(
    kind: type[RerankerNetwork],
    tables: dict[str, Tensor],
    examples: Examples,
    settings: NeuralSettings,
    seed: int = 0,
) -> RerankerNetwork:
    torch.manual_seed(seed)
    network = kind(tables, settings.without)
    fit(network, examples, int(len(examples.times) * (1 - _HELD_OUT)), settings)
    return network
