"""DKN on its authors' sample of Bing News.

The sample has no graph, so entities are related by sharing a training title. It has no times either: a
user is their other clicks in the training file, and a random tenth of the users stops the training.
"""

from collections import defaultdict
from itertools import combinations
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table
from models.arrays import Floats
from models.events.types import Article, Log
from models.graph.core import CoreGraph
from models.graph.master import Master, Relation
from models.ranking.scoring.neural.impressions import LabelledRequest
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.training import train_scorer
from models.torch_threads import torch_threads

_RESAMPLES = 1000


class BingRow(NamedTuple):
    user: str
    article: Article
    clicked: bool


def run(data: Path, quick: bool) -> None:
    train, test = (read_rows(data / "bing" / f"raw_{part}.txt") for part in ("train", "test"))
    log = Log(list({row.article.id: row.article for row in train}.values()))
    pairs = (pair for article in log.articles for pair in combinations(article.entities, 2))
    graph = CoreGraph.build(Master([], [Relation(a, "appears_with", b) for a, b in pairs] + loners(log)))
    clicks = defaultdict(list)
    for row in train:
        if row.clicked:
            clicks[row.user].append(row.article)
    requests = [RerankRequest(row.user, clicks[row.user], [], [row.article]) for row in test]

    table = []
    for label, without in {"dkn": (), "dkn without entities or context": ("entities", "context")}.items():
        scores = []
        for seed in range(1 if quick else 3):
            with threadpool_limits(1), torch_threads(1):
                impressions = impressions_of(train, clicks, Random(seed))
                scorer = train_scorer("dkn", graph, log, impressions, NeuralSettings(without=without), seed)
            scores.append(np.concatenate(scorer.score(requests)))
        table.append([label, *figures(test, np.stack(scores))])
    users = len({row.user for row in test})
    title = f"{len(train):,} rows to train on, {len(test):,} of {users:,} users to test"
    print_table(title, ["", "AUC", "By seed"], table)


def figures(test: list[BingRow], scores: Floats) -> tuple[str, str]:
    """From (seeds, rows) scores: the mean AUC with a 95% interval from resampling users, and each seed's."""
    labels = [row.clicked for row in test]
    users, members = np.unique([row.user for row in test], return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(users), [1 / len(users)] * len(users), _RESAMPLES)
    means = [
        np.mean([roc_auc_score(labels, own, sample_weight=draw[members]) for own in scores]) for draw in draws
    ]
    low, high = np.quantile(means, [0.025, 0.975])
    aucs = [roc_auc_score(labels, own) for own in scores]
    return f"{np.mean(aucs):.3f} ({low:.3f}, {high:.3f})", ", ".join(f"{auc:.3f}" for auc in aucs)


def read_rows(path: Path) -> list[BingRow]:
    rows = []
    for line in path.read_text(encoding="utf-8").splitlines():
        user, title, label, mentions = line.split("\t")
        names = (mention.partition(":")[2] for mention in mentions.split(";"))
        entities = {f"concept:{name.casefold()}": 1.0 for name in names if name}
        rows.append(BingRow(user, Article(title, 0.0, title, entities=entities), label == "1"))
    return rows


def loners(log: Log) -> list[Relation]:
    """An edge to itself keeps an entity in the graph when no title pairs it with another."""
    return [Relation(entity, "is", entity) for article in log.articles for entity in article.entities]


def impressions_of(
    rows: list[BingRow], clicks: dict[str, list[Article]], random: Random
) -> list[LabelledRequest]:
    """A click is left out of its own history. So is one at random for a non-click, or length would tell."""
    users = sorted({row.user for row in rows})
    places = dict(zip(users, random.sample(range(len(users)), len(users)), strict=True))
    impressions = []
    for user, article, clicked in sorted(random.sample(rows, len(rows)), key=lambda row: places[row.user]):
        history = [other for other in clicks[user] if other.id != article.id]
        if history and not clicked:
            history.pop(random.randrange(len(history)))
        impressions.append(
            LabelledRequest(RerankRequest(user, history, [], [article]), 0.0, 0 if clicked else -1)
        )
    return impressions
