"""Everything that one training run learned."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError

from models.embedding.space import Space
from models.graph.core import CoreGraph
from models.news.linking.linker import Linker
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.scoring.weights import LearnedRanker

RANKER_FOLDER = "blend"  # As released models name it.


@dataclass(frozen=True)
class Model:
    version: str  # Empty until the registry publishes it.
    graph: CoreGraph
    linker: Linker
    space: Space
    ranker: LearnedRanker
    reranker: Reranker | None = None

    def save(self, folder: Path) -> None:
        """Each part gets a subfolder."""
        for name in ("graph", "linker", "space", "ranker", "reranker"):
            if (part := getattr(self, name)) is not None:
                subfolder = folder / (RANKER_FOLDER if name == "ranker" else name)
                subfolder.mkdir(parents=True)
                try:
                    part.save(subfolder)
                except SafetensorError as error:  # How that library reports a full disk.
                    raise OSError(f"cannot write the model's {name} in {folder.parent}: {error}") from error

    @classmethod
    def load(cls, folder: Path, version: str, pause: Callable[[], None] = lambda: None) -> "Model":
        """`pause` is called between the parts, so that a busy worker can spread the work out."""
        graph = CoreGraph.load(folder / "graph")
        pause()
        linker = Linker.load(folder / "linker", graph)
        pause()
        space, ranker = Space.load(folder / "space"), LearnedRanker.load(folder / RANKER_FOLDER)
        pause()
        reranker = Reranker.load(folder / "reranker", graph) if (folder / "reranker").exists() else None
        return cls(version, graph, linker, space, ranker, reranker)
