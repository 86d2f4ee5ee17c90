"""A trained reranker as the engine and the registry see it. torch is imported only to load one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from models.arrays import Floats
from models.errors import InputError
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.settings import RERANKERS

if TYPE_CHECKING:
    from models.graph.core import CoreGraph
    from models.ranking.scoring.neural.scorer import NeuralScorer

FORMAT = 2


class _RerankerHeader(msgspec.Struct):
    format: int
    name: str = ""
    weight: float = 0.0
    without: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reranker:
    name: str
    weight: float  # Of its score beside the default's. 0 if it added nothing on clicks it had not seen.
    scorer: "NeuralScorer"

    def score(self, requests: Sequence[RerankRequest]) -> list[Floats]:
        """For each request, the (candidates,) logits of a click. Not thread-safe."""
        return self.scorer.score(requests)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        header = _RerankerHeader(FORMAT, self.name, self.weight, self.scorer.network.without)
        (folder / "reranker.json").write_bytes(msgspec.json.encode(header))
        self.scorer.save(folder)

    @classmethod
    def load(cls, folder: Path, graph: "CoreGraph") -> "Reranker":
        from models.ranking.scoring.neural.scorer import NeuralScorer

        header = msgspec.json.decode((folder / "reranker.json").read_bytes(), type=_RerankerHeader)
        if header.format != FORMAT or header.name not in RERANKERS:
            raise InputError(
                f"{folder}: this release cannot read a reranker {header.name!r} of format {header.format}"
            )
        return cls(header.name, header.weight, NeuralScorer.load(folder, header.name, header.without, graph))
