"""node2vec: skip-gram over biased random walks, which are drawn a batch at a time and then dropped."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from models.arrays import Floats, Indices
from models.embedding.adjacency import adjacency
from models.embedding.settings import EmbeddingSettings
from models.embedding.skipgram import train, untrained
from models.embedding.walks import walks_from
from models.errors import InputError
from models.progress import progress

RATE = 0.05  # At the start. It falls in a straight line to zero.
BATCH_STEPS = 40_000  # About 20 ms of work.
LONGEST_VECTOR = 100.0  # Sound ones stay under 25.


class Diverged(InputError):
    """Training ran away, and its vectors mean nothing."""


def node2vec(
    nodes: int,
    sources: Indices,
    targets: Indices,
    weights: Floats,
    settings: EmbeddingSettings,
    *,
    back_weights: Floats | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Floats:
    """Shape (nodes, dim). Edges run both ways, at `back_weights` if given. A node without any gets zeros.

    It runs on all cores unless told how many. With one thread, a seed repeats exactly.
    """
    graph = adjacency(nodes, sources, targets, weights, back_weights)
    origins = np.flatnonzero(np.diff(graph.starts)).astype(np.int32)
    if not len(origins):
        return np.zeros((nodes, settings.dim), np.float32)
    random, rounds = np.random.default_rng(seed), settings.walks * settings.epochs

    def batches() -> tuple[list[Indices], list[int]]:
        """A walk from every node: each batch's origins, and its place in the random sequence."""
        count = min(len(origins), 1 + len(origins) * settings.length // BATCH_STEPS)
        return np.array_split(random.permutation(origins), count), random.integers(2**56, size=count).tolist()

    def walk(batch: Indices, counter: int) -> Indices:
        return walks_from(graph, batch, settings.length, settings.p, settings.q, counter)

    # One round of walks, only to see how often each node is visited.
    visits = np.zeros(nodes, np.float32)
    for walks in map(walk, *batches()):
        np.add.at(visits, walks.ravel(), np.float32(1))
    model = untrained(visits, settings.dim, random)

    def learn(batch: Indices, counter: int, rate: float) -> int:
        train(model, walk(batch, counter), settings.window, rate, counter + 2**56)
        return len(batch)

    with (
        ThreadPoolExecutor(threads or os.cpu_count()) as pool,
        progress("node2vec", rounds * len(origins)) as advance,
    ):
        for round_ in range(rounds):
            parts, counters = batches()
            rates = RATE * (1 - (round_ + np.arange(len(parts)) / len(parts)) / rounds)
            for done in pool.map(learn, parts, counters, rates):
                advance(done)

    # The sum of a node's two vectors serves better than either.
    vectors = model.inputs[:, : settings.dim] + model.outputs[:, : settings.dim]
    longest = np.sqrt(np.einsum("ij,ij->i", vectors, vectors).max())
    if not longest < LONGEST_VECTOR:
        raise Diverged(f"node2vec diverged: a vector grew to length {longest:.3g}; try a smaller window")
    return vectors
