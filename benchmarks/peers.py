"""PecanPy and fastnode2vec. They need numpy 1, so this module runs in an environment of their own.

    python -m benchmarks.peers NAME FOLDER

It reads the graph and settings from FOLDER, and leaves the vectors and their cost there.
"""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.measure import measure

REQUIREMENTS = ["pecanpy==2.0.9", "fastnode2vec==0.0.7", "gensim>=4.4", "numpy<2", "setuptools"]


def pecanpy(nodes, sources, targets, *, dim, walks, length, window, epochs, p, q, threads):
    import numba
    from pecanpy.pecanpy import FirstOrderUnweighted, SparseOTF
    from scipy.sparse import csr_matrix

    numba.set_num_threads(threads)
    graph = FirstOrderUnweighted(workers=threads) if p == q == 1 else SparseOTF(p, q, threads)
    matrix = csr_matrix((np.ones(len(sources), np.float32), (sources, targets)), (nodes, nodes))
    matrix = (matrix + matrix.T).sorted_indices()
    graph.indptr, graph.indices = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    graph.data = matrix.data
    graph.set_node_ids(list(map(str, range(nodes))))
    return graph.embed(dim, walks, length - 1, window, epochs)  # Its length counts steps, not nodes.


def fastnode2vec(nodes, sources, targets, *, dim, walks, length, window, epochs, p, q, threads):
    from fastnode2vec import Graph, Node2Vec

    edges = zip(map(str, sources.tolist()), map(str, targets.tolist()), strict=True)
    graph = Graph(edges, directed=False, weighted=False, verbose=False)
    model = Node2Vec(graph, dim=dim, walk_length=length, window=window, p=p, q=q, workers=threads)
    model.train(epochs=walks * epochs, verbose=False)  # Its epoch is one walk from every node.
    return model.wv[list(map(str, range(nodes)))]


def main(name: str, folder: Path) -> None:
    embed = {"PecanPy": pecanpy, "fastnode2vec": fastnode2vec}[name]
    settings = json.loads((folder / "settings.json").read_text())
    sources, targets = np.load(folder / "edges.npy")
    nodes = int(max(sources.max(), targets.max())) + 1
    embed(3, np.arange(3), np.roll(np.arange(3), 1), **settings)  # Imports and compiling are not timed.
    vectors, cost = measure(lambda: embed(nodes, sources, targets, **settings))
    np.save(folder / "vectors.npy", vectors)
    (folder / "cost.json").write_text(json.dumps(cost))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
