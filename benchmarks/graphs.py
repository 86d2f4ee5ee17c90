"""The graphs that node2vec is measured on, and the two measures of its vectors."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

from models.arrays import Floats, Indices
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.graph.settings import MasterSettings


class Graph(NamedTuple):
    nodes: int
    sources: Indices
    targets: Indices
    weights: Floats


def blogcatalog(data: Path) -> Graph:
    sources, targets = np.loadtxt(data / "blogcatalog/edges.csv", np.int32, delimiter=",", skiprows=1).T
    return Graph(int(max(sources.max(), targets.max())) + 1, sources, targets, np.ones(len(sources), "f"))


def china_core(data: Path) -> CoreGraph:
    folder = data / "china"
    return CoreGraph.build(read_master(folder / "securities.csv", folder / "relations.csv", MasterSettings()))


def china(data: Path) -> Graph:
    """The core graph of the A-share market: sparse, with hubs."""
    core = china_core(data)
    return Graph(len(core.ids), core.sources, core.targets, core.weights)


def paper_sized() -> Graph:
    """Simulated, with the 127,865 nodes and 339,222 edges of the INNR paper's private graph.

    Every node belongs to one of 226 industries. Four edges in five stay inside it, and the entity
    at an edge's end is drawn by a power law, which makes hubs.
    """
    random = np.random.default_rng(0)
    industries, nodes, edges = 226, 127_865, 339_222
    sizes = {"concept": 2_013, "user": 3_800, "article": 64_881}
    sizes["company"] = nodes - industries - sum(sizes.values())
    kinds = dict(
        zip(sizes, np.split(np.arange(industries, nodes), np.cumsum([*sizes.values()])), strict=False)
    )

    def edges_from(sources: Indices, kind: str) -> np.ndarray:
        strays = random.random(len(sources)) < 0.2
        industry = np.where(strays, random.integers(industries, size=len(sources)), sources % industries)
        rank = (len(kinds[kind]) // industries * random.random(len(sources)) ** 3).astype(int)
        first = kinds[kind][0]
        return np.stack([sources, first + (industry - first) % industries + rank * industries], 1)

    def some(kind: str, count: int) -> Indices:
        return random.choice(kinds[kind], count)

    needed = [
        np.stack([kinds["company"], kinds["company"] % industries], 1),
        np.stack([kinds["concept"], kinds["concept"] % industries], 1),
        edges_from(kinds["article"], "company"),
        edges_from(kinds["user"], "company"),
    ]
    others = [
        edges_from(some("article", 70_000), "company"),
        edges_from(some("article", 50_000), "concept"),
        edges_from(some("company", 30_000), "concept"),
        edges_from(some("company", 30_000), "company"),
        edges_from(some("user", 25_000), "company"),
        edges_from(some("user", 25_000), "article"),
    ]
    pairs = np.sort(np.concatenate([*needed, random.permutation(np.concatenate(others))]))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    _, firsts = np.unique(pairs[:, 0] * nodes + pairs[:, 1], return_index=True)
    sources, targets = pairs[np.sort(firsts)[:edges]].astype(np.int32).T
    return Graph(nodes, sources, targets, np.ones(len(sources), np.float32))


def hold_out(graph: Graph, share: float = 0.1, seed: int = 0) -> tuple[Graph, Indices]:
    """The graph less a share of its edges, and those as (edges, 2). No node loses its last edge."""
    ends = np.sort(np.stack([graph.sources, graph.targets], 1))
    pairs, pair_of_edge = np.unique(ends, axis=0, return_inverse=True)
    degrees = np.bincount(pairs.ravel(), minlength=graph.nodes)
    held: list[int] = []
    for pair in np.random.default_rng(seed).permutation(len(pairs)):
        if len(held) < share * len(pairs) and degrees[pairs[pair]].min() > 1:
            degrees[pairs[pair]] -= 1
            held.append(pair)
    kept = ~np.isin(pair_of_edge, held)
    return Graph(graph.nodes, graph.sources[kept], graph.targets[kept], graph.weights[kept]), pairs[held]


def edge_auc(vectors: Floats, held: Indices) -> float:
    """How well cosines tell held-out edges from the same ends paired at random, so degree gives no clue."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)  # A lone node's is zero.
    random = np.random.default_rng(0)
    others = [held[:, 1], *(random.permutation(held[:, 1]) for _ in range(5))]
    cosines = np.concatenate([(unit[held[:, 0]] * unit[ends]).sum(1) for ends in others])
    return float(roc_auc_score(np.arange(len(cosines)) < len(held), cosines))


def macro_f1(vectors: Floats, data: Path, splits: range = range(5)) -> float:
    """On BlogCatalog: logistic regression on half the nodes, naming as many labels as each other has."""
    node, label = np.loadtxt(data / "blogcatalog/labels.csv", int, delimiter=",", skiprows=1).T
    truth = np.zeros((len(vectors), label.max() + 1), bool)
    truth[node, label] = True
    scores = []
    for split in splits:
        known, asked = np.array_split(np.random.default_rng(split).permutation(len(vectors)), 2)
        classifier = OneVsRestClassifier(LogisticRegression(max_iter=500)).fit(vectors[known], truth[known])
        ranks = (-classifier.decision_function(vectors[asked])).argsort().argsort()
        named = ranks < truth[asked].sum(1, keepdims=True)
        scores.append(f1_score(truth[asked], named, average="macro", zero_division=0))
    return float(np.mean(scores))
