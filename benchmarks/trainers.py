"""Our node2vec and its peers on one graph, with the same settings and threads, each in its own process."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.graphs import Graph
from benchmarks.measure import Cost, isolated, measure, print_ratios
from benchmarks.peers import REQUIREMENTS
from models.arrays import Floats
from models.embedding.adjacency import adjacency
from models.embedding.node2vec import node2vec
from models.embedding.settings import EmbeddingSettings
from models.embedding.walks import walks_from

ROOT = Path(__file__).parent.parent
PEERS = ROOT / ".venv-peers"
THREADS = os.cpu_count() or 1


def compare(
    title: str,
    graph: Graph,
    settings: EmbeddingSettings,
    quality: tuple[str, Callable[[Floats], float]],
    *,
    gensim_rate: float = 0.025,
    packages: Iterable[str] = ("fastnode2vec", "PecanPy"),
) -> None:
    results = {
        "Tickerfeed": isolated(ours, graph, settings),
        "gensim, without walks": isolated(gensim, graph, settings, gensim_rate),
        **{name: isolated(package, name, graph, settings) for name in packages},
    }
    heading, score = quality
    with threadpool_limits(1):  # NumPy's and SciPy's threads would only wait for each other.
        scores = {name: f"{score(vectors):.4f}" for name, (vectors, _) in results.items()}
    print_ratios(
        f"{title}: {graph.nodes:,} nodes, {len(graph.sources):,} edges, {THREADS} threads, {settings}",
        {name: cost for name, (_, cost) in results.items()},
        **{heading: scores},
    )


def ours(graph: Graph, settings: EmbeddingSettings) -> tuple[Floats, Cost]:
    node2vec(2, np.int32([0]), np.int32([1]), np.float32([1]), settings)  # Loads the kernels.
    return measure(lambda: node2vec(*graph, settings, threads=THREADS))


def gensim(graph: Graph, settings: EmbeddingSettings, rate: float) -> tuple[Floats, Cost]:
    """It is handed our walks for nothing, and our habit of summing a node's two vectors."""
    from gensim.models import Word2Vec

    random, edges = np.random.default_rng(0), adjacency(*graph)
    names, corpus = np.array(list(map(str, range(graph.nodes))), object), []
    for round_ in range(settings.walks):
        origins = random.permutation(graph.nodes).astype(np.int32)
        corpus += names[
            walks_from(edges, origins, settings.length, settings.p, settings.q, round_ << 40)
        ].tolist()
    options = {
        "vector_size": settings.dim,
        "window": settings.window,
        "epochs": settings.epochs,
        "alpha": rate,
    }
    model, cost = measure(lambda: Word2Vec(corpus, sg=1, min_count=1, workers=THREADS, **options))
    return (model.wv.vectors + model.syn1neg)[[model.wv.key_to_index[name] for name in names]], cost


def package(name: str, graph: Graph, settings: EmbeddingSettings) -> tuple[Floats, Cost]:
    """For graphs without weights."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        np.save(folder / "edges.npy", [graph.sources, graph.targets])
        (folder / "settings.json").write_text(json.dumps(asdict(settings) | {"threads": THREADS}))
        subprocess.run([peers_python(), "-m", "benchmarks.peers", name, folder], cwd=ROOT, check=True)
        return np.load(folder / "vectors.npy"), Cost(*json.loads((folder / "cost.json").read_text()))


def peers_python() -> Path:
    python, installed = PEERS / "bin/python", PEERS / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
        installed.touch()
    return python
