"""The neural rerankers and their ablations, on the same candidate lists as the default.

Each is trained once, on what came before the test date. `--quick` trains for one epoch, with no ablations.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import measure, print_table
from benchmarks.neural_figures import Judge
from models.embedding.settings import EmbeddingSettings
from models.events.files import read_folder
from models.events.settings import EventSettings
from models.events.types import Log
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from models.linking.settings import LinkingSettings
from models.linking.training import train_linker
from models.neural.scorer import NETWORKS, Scorer
from models.neural.settings import NeuralSettings
from models.neural.shortlists import Shortlists
from models.neural.training import fitted_weight, train_scorer, training_impressions
from models.ranking.candidates import BUDGET_PER_ITEM
from models.ranking.reranked import DEPTH
from models.ranking.settings import FeedSettings
from models.threads import torch_threads
from models.training import fit

TEST_FROM = {"stocknet": datetime(2015, 4, 1, tzinfo=UTC), "deskdrop": datetime(2016, 8, 1, tzinfo=UTC)}
FEED = FeedSettings()
CANDIDATES = BUDGET_PER_ITEM * FEED.size  # All that the default gathers.


def run(data: Path, quick: bool) -> None:
    with threadpool_limits(1), torch_threads(1):
        for name, start in TEST_FROM.items():
            compare(data / name, start.timestamp(), quick)


def compare(folder: Path, start: float, quick: bool) -> None:
    """The steps of `with_reranker`, with the first stage's work done once for all the variants."""
    graph = CoreGraph.build(read_master(folder / "securities.csv", None, MasterSettings()))
    events = read_folder(folder, EventSettings())
    linker = train_linker(graph, [], LinkingSettings(tagger=False))
    log = Log(linker.link(events.news), events.trades, events.clicks)
    past = log.before(start)
    impressions, held_from = training_impressions(past, NeuralSettings(), FEED)
    first_stage = partial(fit, graph, linker, embedding=EmbeddingSettings(), feed=FEED, threads=1)
    held_out = Shortlists.of(first_stage(past.before(held_from)), past, held_from, FEED)
    test = Shortlists.of(first_stage(past), log, start, FEED, CANDIDATES)

    judge = Judge(test, log)
    noise = np.random.default_rng(0).random(test.scores.shape, dtype=np.float32)
    rows = [
        judge.row("random", noise, CANDIDATES),
        judge.row(f"default's top {DEPTH}, shuffled", noise),
        judge.row("default", test.scores),
    ]
    costs = []
    for name, label, settings in variants(quick):
        scorer, cost = measure(partial(train_scorer, name, graph, past, impressions, settings))
        weight, logits = fitted_weight(scorer, held_out, FEED), test.logits(scorer)
        rows.append(judge.row(label, logits))
        if not settings.without:
            rows.append(judge.row(f"default+{label}", test.scores + np.float32(weight) * logits))
            costs.append([name, weight, cost.cpu, *serving_costs(scorer, test)])
    print_table(f"{folder.name}: {len(judge.warm):,} clicks, {judge.warm.sum():,} warm", Judge.HEADER, rows)
    print_table(
        f"{folder.name}: weights and costs",
        ["", "weight", "training, CPU s", "a feed, CPU µs", "a new article, CPU µs"],
        costs,
    )


def variants(quick: bool) -> Iterator[tuple[str, str, NeuralSettings]]:
    for name, network in NETWORKS.items():
        yield name, name, NeuralSettings(epochs=1) if quick else NeuralSettings()
        for part in () if quick else network.PARTS:
            yield name, f"{name} without {part}", NeuralSettings(without=(part,))


def serving_costs(scorer: Scorer, test: Shortlists) -> tuple[float, float]:
    """Microseconds to score a feed whose articles have been read, and to read an article."""
    requests = [request._replace(candidates=request.candidates[:DEPTH]) for request, _, _ in test.impressions]
    articles = {article.id for request in requests for article in (*request.history, *request.candidates)}
    first, second = (measure(partial(scorer.score, requests))[1].cpu for _ in range(2))
    return 1e6 * second / len(requests), 1e6 * (first - second) / len(articles)
