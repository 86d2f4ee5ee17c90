"""node2vec: skip-gram over biased random walks."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from models.arrays import Floats, Indices
from models.embedding.adjacency import adjacency
from models.embedding.products import aligned_zeros
from models.embedding.sampling import alias_table
from models.embedding.settings import EmbeddingSettings
from models.embedding.simd import LANES
from models.embedding.skipgram import SkipGram, train
from models.embedding.walks import walks_from
from models.progress import progress

K = dict(rate=0.05, shared=16, span=32, cap_c=1.0, cap_t=1.0, sample=1e-3, init=1.0, out=1.0)


def node2vec(
    nodes: int,
    sources: Indices,
    targets: Indices,
    weights: Floats,
    settings: EmbeddingSettings,
    *,
    threads: int | None = None,
    seed: int = 0,
) -> Floats:
    graph = adjacency(nodes, sources, targets, weights)
    origins = np.flatnonzero(np.diff(graph.starts)).astype(np.int32)
    if not len(origins):
        return np.zeros((nodes, settings.dim), np.float32)
    random = np.random.default_rng(seed)
    p, q = float(settings.p), float(settings.q)
    size = max(1, min(512, len(origins) // 4))
    visits = np.zeros(nodes)
    for i in range(0, len(origins), size):
        np.add.at(
            visits,
            walks_from(
                graph, origins[i : i + size], settings.length, p, q, int(random.integers(2**62))
            ).ravel(),
            1.0,
        )
    width = -(-settings.dim // LANES) * LANES
    inputs, outputs = aligned_zeros(nodes + 1, width), aligned_zeros(nodes + 1, width)
    inputs[origins, : settings.dim] = (random.random((len(origins), settings.dim), np.float32) - 0.5) * (
        2 * K["init"] / settings.dim
    )
    ratio = max(K["sample"], 1 / len(origins)) * visits.sum() / np.maximum(visits, 1)
    model = SkipGram(
        inputs,
        outputs,
        alias_table((visits**0.75).astype(np.float32), np.array([0, nodes])),
        (np.sqrt(ratio) + ratio).astype(np.float32),
    )
    rounds = settings.walks * settings.epochs
    with (
        ThreadPoolExecutor(threads or os.cpu_count()) as pool,
        progress("node2vec", rounds * len(origins)) as advance,
    ):
        for r in range(rounds):
            order = random.permutation(origins)
            base = int(random.integers(2**62))

            def job(i):
                walks = walks_from(graph, order[i : i + size], settings.length, p, q, base + (i << 32))
                rate = K["rate"] * max(1e-3, 1 - (r + i / len(order)) / rounds)
                train(
                    model,
                    walks,
                    settings.window,
                    rate,
                    base + (i << 32) + 2**31,
                    K["shared"],
                    K["span"],
                    K["cap_c"],
                    K["cap_t"],
                )
                advance(len(walks))

            list(pool.map(job, range(0, len(order), size)))
    K["parts"] = inputs[:nodes], outputs[:nodes]
    return inputs[:nodes, : settings.dim] + outputs[:nodes, : settings.dim]
