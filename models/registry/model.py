"""Everything that one training run learned."""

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
    def load(cls, folder: Path, version: str) -> "Model":
        graph = CoreGraph.load(folder / "graph")
        return cls(
            version,
            graph,
            Linker.load(folder / "linker", graph),
            Space.load(folder / "space"),
            LearnedRanker.load(folder / RANKER_FOLDER),
            Reranker.load(folder / "reranker", graph) if (folder / "reranker").exists() else None,
        )
