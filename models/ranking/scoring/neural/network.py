"""What the three networks have in common: read each article once, then match users with candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.errors import InputError
from models.events.types import Log
from models.ranking.scoring.neural.layers import bag_mean, rows
from models.ranking.scoring.neural.settings import NeuralSettings
from models.ranking.scoring.neural.texts import TextEncoder, Texts, padded

_CHUNK = 256
_NAME_WORDS = 8


@dataclass(frozen=True)
class Corpus:
    """What a network's frozen tables are made from."""

    log: Log
    text_encoder: TextEncoder
    words: Tensor  # (vocabulary, dim)
    settings: NeuralSettings
    seed: int

    def entity_words(self) -> Tensor:
        """(entities + 1, dim): each entity as the mean of the words of its names."""
        text_encoder = self.text_encoder
        names = (text_encoder.names(entity + 1) for entity in range(len(text_encoder.graph.ids)))
        words = padded(
            [[], *(text_encoder.vocabulary.numbers(key + name) for key, name in names)], _NAME_WORDS
        )
        return bag_mean(self.words, words)


class NetworkBatch(NamedTuple):
    """Users to match. `history` and `candidates` are rows of the first two, with 0 for padding."""

    articles: Tensor  # (articles, width), from RerankerNetwork.read
    entities: Tensor  # (articles, ENTITIES)
    history: Tensor  # (users, longest), padded on the left
    candidates: Tensor  # (users, most)


class RerankerNetwork(nn.Module):
    PARTS: ClassVar[tuple[str, ...]]  # What can be left out.
    TABLES: ClassVar[tuple[str, ...]]  # What `prepare` makes.
    words: Tensor

    def __init__(self, tables: Mapping[str, Tensor], without: tuple[str, ...] = ()) -> None:
        """`tables` is the word vectors with what `prepare` made, or a saved state, which holds them all."""
        super().__init__()
        self.without = without
        self.dim = tables["words"].shape[1]
        for name in ("words", *self.TABLES):
            self.register_buffer(name, tables[name])

    @classmethod
    def check(cls, without: tuple[str, ...]) -> None:
        if unknown := [part for part in without if part not in cls.PARTS]:
            raise InputError(f"neural.without: {cls.__name__} has {', '.join(cls.PARTS)}, not {unknown[0]!r}")

    @staticmethod
    def prepare(corpus: Corpus) -> dict[str, Tensor]:
        """The tables that are made before training and stay frozen."""
        raise NotImplementedError

    def read(self, texts: Texts, moments: Tensor) -> Tensor:
        """(articles, width): all that `forward` needs of each article, as it was known at its moment."""
        raise NotImplementedError

    def forward(self, batch: NetworkBatch) -> Tensor:
        """(users, most) logits."""
        raise NotImplementedError

    def loss(self, logits: Tensor, clicked: Tensor, present: Tensor) -> Tensor:
        """Cross-entropy, with clicks and others weighed alike so that a logit of 0 divides them."""
        is_click = torch.arange(logits.shape[1], device=logits.device) == clicked[:, None]
        errors = functional.softplus(torch.where(is_click, -logits, logits))
        return torch.stack([errors[kind].mean() for kind in (is_click, present & ~is_click)]).nanmean()

    def gists(self, texts: Texts) -> Tensor:
        """(articles, dim): the mean word vector of each title, with unit variance."""
        return functional.layer_norm(bag_mean(self.words, texts.title), [self.dim])

    def has(self, part: str) -> bool:
        return part not in self.without

    def read_rows(self, texts: Texts, wanted: Tensor, moments: Tensor) -> Tensor:
        """`read` for some rows, in chunks of like length so that little of the work is padding."""
        order = texts.title[wanted].count_nonzero(dim=1).argsort(stable=True)
        read = [self.read(texts.take(wanted[chunk]), moments[chunk]) for chunk in torch.split(order, _CHUNK)]
        return rows(torch.cat(read), order.argsort())
