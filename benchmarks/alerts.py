"""Finding whom to alert among 1,000,000 users, against one NumPy product over all of them for each story."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.graphs import china_core
from benchmarks.measure import Cost, isolated, measure, print_ratios
from models.alerts.audience import Audience
from models.alerts.settings import AlertSettings
from models.arrays import Floats, Indices, Keys
from models.embedding.innr import innr_vectors
from models.embedding.node2vec import node2vec
from models.embedding.settings import EmbeddingSettings
from models.events.keys import key_of

STORIES, BATCH = 100, 500
SETTINGS = AlertSettings()


class AlertLoad:
    """Simulated users and stories on the real A-share graph. The same stocks are popular with both."""

    def __init__(self, data: Path, users: int) -> None:
        core, random = china_core(data), np.random.default_rng(0)
        self.users, self._keys = users, np.array([key_of(id_) for id_ in core.ids])
        self._entities = node2vec(
            len(core.ids), core.sources, core.targets, core.weights, EmbeddingSettings()
        )
        self._stocks = random.permutation(np.flatnonzero([id_.startswith("stock:") for id_ in core.ids]))
        vectors, starts, keys = self.portfolios(random, STORIES, 1.5)
        self.stories = list(zip(np.split(keys, starts[1:-1]), vectors, strict=True))

    def portfolios(
        self, random: np.random.Generator, count: int, mean: float
    ) -> tuple[Floats, Indices, Keys]:
        starts = np.cumsum([0, *random.geometric(1 / mean, count)], dtype=np.int32)
        held = self._stocks[(len(self._stocks) * random.random(starts[-1]) ** 2).astype(int)].astype(np.int32)
        vectors = innr_vectors(self._entities, starts, held, np.ones(len(held), np.float32), 3, 0.25)
        return vectors, starts, self._keys[held]

    def batches(self) -> Iterator[tuple[list[str], Floats, Indices, Keys]]:
        random = np.random.default_rng(1)
        for start in range(0, self.users, BATCH):
            yield (
                [f"user-{number}" for number in range(start, start + BATCH)],
                *self.portfolios(random, BATCH, 4),
            )


def ours(market: AlertLoad) -> tuple[list[tuple[list[str], list[str]]], Cost, float]:
    """With every user at the alert level "all", the only one that needs vectors."""
    audience, updating = Audience(), 0.0

    def add(user_ids: list[str], vectors: Floats, starts: Indices, keys: Keys) -> None:
        audience.put_holdings(user_ids, starts, keys)
        audience.put_vectors(user_ids, vectors)

    add(*next(market.batches()))  # Loads the kernels, as does the first match.
    audience.match(*market.stories[0], SETTINGS.min_cosine)
    for batch in market.batches():
        updating += measure(partial(add, *batch))[1].cpu
    found, cost = measure(lambda: [audience.match(*story, SETTINGS.min_cosine) for story in market.stories])
    audience.drop_vectors()
    holders = [audience.match(*story, SETTINGS.min_cosine) for story in market.stories]
    matches = [(own, users[len(own) :]) for own, users in zip(holders, found, strict=True)]
    return matches, cost, updating / market.users


def product(market: AlertLoad) -> tuple[list[list[str]], Cost]:
    """It finds neighbours only, and not holders."""
    ids, vectors = np.empty(market.users, object), np.empty((market.users, 128), np.float32)
    for start, (names, batch, *_) in zip(range(0, market.users, BATCH), market.batches(), strict=True):
        ids[start : start + BATCH], vectors[start : start + BATCH] = names, batch
    return measure(
        lambda: [ids[vectors @ story >= SETTINGS.min_cosine].tolist() for _, story in market.stories]
    )


def run(data: Path, quick: bool) -> None:
    market = AlertLoad(data, 100_000 if quick else 1_000_000)
    (matches, our_cost, updating), (expected, their_cost) = isolated(ours, market), isolated(product, market)
    wanted = found = 0
    for (holders, neighbours), close in zip(matches, expected, strict=True):
        others = set(close) - set(holders)
        wanted, found = wanted + len(others), found + len(others.intersection(neighbours))
    holders, neighbours = (sum(map(len, part)) for part in zip(*matches, strict=True))
    costs = {"Tickerfeed": our_cost, "NumPy product": their_cost}
    print_ratios(
        f"{STORIES} stories and {market.users:,} users. A story reaches {holders / STORIES:,.0f} holders "
        f"and {neighbours / STORIES:,.0f} neighbours. Adding a user takes {updating * 1e6:.1f} µs.",
        costs,
        ms_a_story={name: 1000 * cost.wall / STORIES for name, cost in costs.items()},
        neighbour_recall={"Tickerfeed": f"{found / wanted:.3f}"},
        precision={"Tickerfeed": f"{found / neighbours:.3f}"},
    )
