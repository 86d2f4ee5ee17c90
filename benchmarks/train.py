"""Training's node2vec step at the INNR paper's size, against gensim, fastnode2vec and PecanPy."""

from functools import partial
from pathlib import Path

from benchmarks.graphs import edge_auc, hold_out, paper_sized
from benchmarks.trainers import compare
from models.embedding.settings import EmbeddingSettings


def run(data: Path, quick: bool) -> None:
    graph, held = hold_out(paper_sized(), share=0.03)
    settings = EmbeddingSettings(walks=1 if quick else 10, epochs=1)
    compare("A simulated graph", graph, settings, ("held-out edge AUC", partial(edge_auc, held=held)))
