"""node2vec against gensim, fastnode2vec and PecanPy, on BlogCatalog and the A-share graph."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.graphs import blogcatalog, china, edge_auc, hold_out, macro_f1
from benchmarks.measure import measure, print_table
from benchmarks.trainers import compare
from models.embedding.settings import EmbeddingSettings


def run(data: Path, quick: bool) -> None:
    walks = 2 if quick else 10
    settings = EmbeddingSettings(walks=walks, epochs=1, p=0.25, q=0.25)
    # Twice its usual learning rate gives gensim its best score here.
    compare(
        "BlogCatalog",
        blogcatalog(data),
        settings,
        ("Macro-F1", partial(macro_f1, data=data)),
        gensim_rate=0.05,
    )

    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "tickerfeed",
            "embed",
            data / "blogcatalog/edges.csv",
            "-o",
            f"{folder}/out",
        ]
        options = f"--walks {walks} --epochs 1 --p 0.25 --q 0.25".split()
        _, cost = measure(lambda: subprocess.run(command + options, check=True))
    print_table("The whole command, from file to file", ["wall s", "CPU s"], [[cost.wall, cost.cpu]])

    graph, held = hold_out(china(data))
    quality = "held-out edge AUC", partial(edge_auc, held=held)
    compare("The A-share graph", graph, EmbeddingSettings(walks=walks, epochs=1), quality, packages=())
