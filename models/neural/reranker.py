"""A trained reranker as the engine and the registry see it. torch is imported only to load one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from models.arrays import Floats
from models.errors import InputError
from models.events.types import Article
from models.ranking.settings import RERANKERS

if TYPE_CHECKING:
    from models.graph.core import CoreGraph
    from models.neural.scorer import Scorer

FORMAT = 2
HISTORY = 50  # The latest reads that stand for a user.
STOCKS = 10  # Likewise, the latest stocks.


class Request(NamedTuple):
    """One user's candidates, and what is known of the user."""

    user_id: str
    history: list[Article]  # What they read, oldest first.
    stocks: list[str]  # Entity ids of what they traded, the latest last.
    candidates: list[Article]


class _Header(msgspec.Struct):
    format: int
    name: str = ""
    weight: float = 0.0
    without: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reranker:
    name: str
    weight: float  # Of its score beside the default's. 0 if it added nothing on clicks it had not seen.
    scorer: "Scorer"

    def score(self, requests: Sequence[Request]) -> list[Floats]:
        """For each request, the (candidates,) logits of a click. Not thread-safe."""
        return self.scorer.score(requests)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        header = _Header(FORMAT, self.name, self.weight, self.scorer.network.without)
        (folder / "reranker.json").write_bytes(msgspec.json.encode(header))
        self.scorer.save(folder)

    @classmethod
    def load(cls, folder: Path, graph: "CoreGraph") -> "Reranker":
        from models.neural.scorer import Scorer

        header = msgspec.json.decode((folder / "reranker.json").read_bytes(), type=_Header)
        if header.format not in (1, FORMAT) or header.name not in RERANKERS:
            raise InputError(
                f"{folder}: this release cannot read a reranker {header.name!r} of format {header.format}"
            )
        return cls(header.name, header.weight, Scorer.load(folder, header.name, header.without, graph))
