"""The neural rerankers and their ablations, on the same candidate lists as the default.

Each is trained once, on what came before the test date. `--quick` trains for one epoch, with no ablations.
"""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from torch.nn.functional import normalize

from benchmarks.measure import measure, print_table
from benchmarks.neural_figures import Judge
from models.arrays import Floats
from models.embedding.settings import EmbeddingSettings
from models.events.files import read_folder
from models.events.settings import EventSettings
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.scoring.neural.examples import Examples
from models.ranking.scoring.neural.layers import bag_mean
from models.ranking.scoring.neural.network import Corpus, RerankerNetwork
from models.ranking.scoring.neural.scorer import NETWORKS, NeuralScorer
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.stage import DEPTH
from models.ranking.scoring.neural.training import corpus_of, tables_of, trained_network, training_impressions
from models.ranking.settings import FeedSettings
from models.ranking.surfaces import CANDIDATES_PER_ITEM
from models.reranker_training import Shortlists, fitted_weight
from models.torch_threads import torch_threads
from models.training import fit

TEST_FROM = {"stocknet": datetime(2015, 4, 1, tzinfo=UTC), "deskdrop": datetime(2016, 8, 1, tzinfo=UTC)}
FEED = FeedSettings()
CANDIDATES = CANDIDATES_PER_ITEM * FEED.size  # All that the default gathers.


def run(data: Path, quick: bool) -> None:
    with threadpool_limits(1), torch_threads(1):
        for name, start in TEST_FROM.items():
            compare(data / name, start.timestamp(), quick)


def compare(folder: Path, start: float, quick: bool) -> None:
    """The steps of `with_reranker`, with the work that the variants share done once."""
    graph = CoreGraph.build(read_master(folder / "securities.csv", None, MasterSettings()))
    events = read_folder(folder, EventSettings())
    linker = train_linker(graph, [], LinkingSettings(tagger=False))
    log = events.log(linker.link(events.news))
    past = log.before(start)
    impressions, held_from = training_impressions(past, NeuralSettings(), FEED)
    first_stage = partial(fit, graph, linker, embedding=EmbeddingSettings(), feed=FEED, threads=1)
    held_out, weighing_cost = measure(
        lambda: Shortlists.of(first_stage(past.before(held_from)), past, held_from, FEED)
    )
    test = Shortlists.of(first_stage(past), log, start, FEED, CANDIDATES)
    corpus, words_cost = measure(partial(corpus_of, graph, past, NeuralSettings()))
    examples, examples_cost = measure(partial(Examples.of, impressions, corpus.text_encoder))

    judge = Judge(test, log)
    noise = np.random.default_rng(0).random(test.scores.shape, dtype=np.float32)
    alone = [
        judge.alone("random", noise, noise, CANDIDATES),
        judge.alone(f"best {DEPTH}, shuffled", noise, noise),
        # Users with no past give all ties, which would keep the default's order.
        judge.alone("mean word vectors", gist_cosines(corpus, test) + np.float32(1e-6) * noise, noise),
        judge.alone("default", test.scores, noise),
    ]
    combined, costs = [judge.combined("default", 0.0, noise)], []
    for name, kind in NETWORKS.items():
        tables, tables_cost = measure(partial(tables_of, kind, corpus))
        whole = noise
        for settings in variants(kind, quick):
            network, cost = measure(partial(trained_network, kind, tables, examples, settings))
            scorer, label = (
                NeuralScorer(network, corpus.text_encoder),
                " without ".join([name, *settings.without]),
            )
            logits = test.logits(scorer)
            alone.append(judge.alone(label, logits, whole))
            combined.append(judge.combined(f"default+{label}", fitted_weight(scorer, held_out, FEED), logits))
            if not settings.without:
                whole, seconds = logits, words_cost.cpu + examples_cost.cpu + tables_cost.cpu + cost.cpu
                costs.append([name, seconds, *serving_costs(scorer, test)])
    print_table(f"{folder.name}: {len(judge.warm):,} clicks, {judge.warm.sum():,} warm", Judge.ALONE, alone)
    print_table(f"{folder.name}: combined", Judge.COMBINED, combined)
    print_table(
        f"{folder.name}: CPU time, with {weighing_cost.cpu:.0f} s more for the lists that fit the weight",
        ["", "training, s", "a feed, µs", "a new article, µs"],
        costs,
    )


def variants(kind: type[RerankerNetwork], quick: bool) -> list[NeuralSettings]:
    """The whole network first."""
    if quick:
        return [NeuralSettings(epochs=1)]
    return [NeuralSettings(), *(NeuralSettings(without=(part,)) for part in kind.PARTS)]


def gist_cosines(corpus: Corpus, test: Shortlists) -> Floats:
    """What the networks start from: how like a title's mean word vector is to those of the user's history."""
    examples = Examples.of(test.impressions, corpus.text_encoder)
    gists = normalize(bag_mean(corpus.words, examples.texts.title))
    cosines = (gists[examples.candidates] * bag_mean(gists, examples.history)[:, None]).sum(dim=-1).numpy()
    return np.pad(cosines, ((0, 0), (0, CANDIDATES - cosines.shape[1])))


def serving_costs(scorer: NeuralScorer, test: Shortlists) -> tuple[float, float]:
    """Microseconds to score a feed whose articles have been read, and to read an article."""
    requests = [request._replace(candidates=request.candidates[:DEPTH]) for request, _, _ in test.impressions]
    articles = {article.id for request in requests for article in (*request.history, *request.candidates)}
    first, second = (measure(partial(scorer.score, requests))[1].cpu for _ in range(2))
    return 1e6 * second / len(requests), 1e6 * (first - second) / len(articles)
