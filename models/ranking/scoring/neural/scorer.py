"""A trained network in service: it reads each article once and remembers the result."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from safetensors.torch import load_file, save_file

from models.arrays import Floats
from models.graph.core import CoreGraph
from models.ranking.scoring.neural.dkn import DKN
from models.ranking.scoring.neural.eeg import EEG
from models.ranking.scoring.neural.examples import ArticleRows
from models.ranking.scoring.neural.gnewsrec import GNewsRec
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.network import NetworkBatch, RerankerNetwork
from models.ranking.scoring.neural.texts import TextEncoder
from models.ranking.scoring.neural.words import Vocabulary
from models.torch_threads import torch_threads

NETWORKS: dict[str, type[RerankerNetwork]] = {"dkn": DKN, "gnewsrec": GNewsRec, "eeg": EEG}
REMEMBERED = 100_000  # Articles. Past this, all are forgotten and read again as they come.
_USERS = 128


class NeuralScorer:
    _articles: torch.Tensor  # For each row read so far, what the network made of it, and its entities.
    _entities: torch.Tensor

    def __init__(self, network: RerankerNetwork, text_encoder: TextEncoder) -> None:
        self.network = network.eval()
        self.text_encoder = text_encoder
        self._forget()

    def score(self, requests: Sequence[RerankRequest]) -> list[Floats]:
        batches = (requests[start : start + _USERS] for start in range(0, len(requests), _USERS))
        return [scores for batch in batches for scores in self._score(batch)]

    def save(self, folder: Path) -> None:
        (folder / "words.json").write_bytes(msgspec.json.encode(self.text_encoder.vocabulary.words))
        state = {name: tensor.contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(state, folder / "network.safetensors")

    @classmethod
    def load(cls, folder: Path, name: str, without: tuple[str, ...], graph: CoreGraph) -> "NeuralScorer":
        words = msgspec.json.decode((folder / "words.json").read_bytes(), type=list[str])
        state = load_file(folder / "network.safetensors")
        network = NETWORKS[name](state, without)
        network.load_state_dict(state)
        return cls(network, TextEncoder(Vocabulary(words), graph))

    @torch.inference_mode()
    @torch_threads(1)  # A worker is one core.
    def _score(self, requests: Sequence[RerankRequest]) -> list[Floats]:
        if len(self._rows) > REMEMBERED:
            self._forget()
        history, candidates = self._rows.of(requests)
        if len(self._rows) > self._read:
            self._read_new()
        logits = self.network(NetworkBatch(self._articles, self._entities, history, candidates)).numpy()
        return [row[: len(request.candidates)] for row, request in zip(logits, requests, strict=True)]

    def _read_new(self) -> None:
        texts = self._rows.new_texts()
        count = len(texts.keys)
        articles = self.network.read_rows(texts, torch.arange(count), torch.full([count], torch.inf))
        self._articles = _written(self._articles, self._read, articles)
        self._entities = _written(self._entities, self._read, texts.entities)
        self._read += count

    def _forget(self) -> None:
        self._rows = ArticleRows(self.text_encoder)
        self._read = 0
        self._articles = self._entities = torch.empty(0)


def _written(table: torch.Tensor, used: int, new: torch.Tensor) -> torch.Tensor:
    """The table with new rows after its first `used`. It doubles when full, so a row is seldom copied."""
    if used + len(new) > len(table):
        table = torch.cat([table[:used].to(new.dtype), new.new_zeros(used + 2 * len(new), new.shape[1])])
    table[used : used + len(new)] = new
    return table
