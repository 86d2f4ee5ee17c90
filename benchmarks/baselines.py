"""The INNR paper's KNN, SVD, SVD++ and NMF baselines, from Surprise, under the paper's protocol.

A new article has no readers, so they rate stocks, and an article scores the mean rating of its stocks.
Like NNR, they train on every user, the new ones too. `tickerfeed evaluate --paper` gives INNR and NNR
on the same split.
"""

import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import surprise

from batch.evaluation.cold_starts import Split
from batch.evaluation.experiment import Experiment
from batch.evaluation.paper import by_stocks
from batch.evaluation.report import paper_table
from models.arrays import Floats
from models.events.files import read_folder
from models.graph.master import read_master
from tickerfeed.settings import Settings
from tickerfeed.training import recipe_from

TEST_FROM = 1_427_846_400  # 2015-04-01. The linker learns from the news before it, as in `evaluate`.
UNTRADED = 4  # Stocks rated as of no interest, for each one traded. Without any, all would be rated high.
ALGORITHMS = {
    "KNN": lambda: surprise.KNNBaseline(
        sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False
    ),
    "SVD": lambda: surprise.SVD(random_state=0),
    "SVD++": lambda: surprise.SVDpp(random_state=0, cache_ratings=True),
    "NMF": lambda: surprise.NMF(random_state=0),
}


def run(data: Path, quick: bool) -> None:
    folder, settings = data / "stocknet", Settings()
    master, events = (
        read_master(folder / "securities.csv", None, settings.master),
        read_folder(folder, settings.events),
    )
    experiment = Experiment.prepare(master, events, TEST_FROM, recipe_from(settings, 1))
    log = experiment.log.last(90 * 86400) if quick else experiment.log
    split = Split.of(experiment.graph, log, with_clicks=False)
    ratings = _ratings(split)
    results = []
    for name, make in ALGORITHMS.items():
        started = time.perf_counter()
        algorithm = make().fit(ratings)
        spent = time.perf_counter() - started
        results += split.judge(
            name, by_stocks(split, lambda users, fitted=algorithm: _rate(fitted, split, users)), spent
        )
    print(paper_table(results))


def _ratings(split: Split) -> surprise.Trainset:
    """From 3 to 5 for a traded stock, by how often beside the user's favourite, and 1 for one not traded."""
    traded, chance, rows = split.traded(), random.Random(0), []
    stocks = sorted({stock for counts in traded.values() for stock in counts})
    for user, counts in traded.items():
        others = [stock for stock in stocks if stock not in counts]
        rows += [(user, stock, 3 + 2 * count / max(counts.values()), None) for stock, count in counts.items()]
        rows += [
            (user, stock, 1, None)
            for stock in chance.sample(others, min(UNTRADED * len(counts), len(others)))
        ]
    return surprise.Dataset(surprise.Reader(rating_scale=(1, 5))).construct_trainset(rows)


def _rate(algorithm: surprise.AlgoBase, split: Split, users: Sequence[str]) -> Floats:
    """Shape (users, entities)."""
    rated = np.ones((len(users), len(split.graph.ids)), np.float32)
    for stock in map(algorithm.trainset.to_raw_iid, algorithm.trainset.all_items()):
        rated[:, split.graph.index[stock]] = [
            algorithm.predict(user, stock, clip=False).est for user in users
        ]
    return rated
