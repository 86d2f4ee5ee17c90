"""DKN: Wang, Zhang, Xie and Guo, "Deep Knowledge-Aware RerankerNetwork for News Recommendation", WWW 2018."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.ranking.scoring.neural.layers import (
    Attention,
    ClickNetwork,
    MaxConvolution,
    Projection,
    mean,
    rows,
)
from models.ranking.scoring.neural.network import Corpus, NetworkBatch, RerankerNetwork
from models.ranking.scoring.neural.texts import Texts
from models.ranking.scoring.neural.translation import entity_vectors

_WINDOWS = (1, 2, 3)


class DKN(RerankerNetwork):
    PARTS = ("entities", "context", "attention")
    TABLES = ("entities", "context")

    @staticmethod
    def prepare(corpus: Corpus) -> dict[str, Tensor]:
        settings = corpus.settings
        tables = entity_vectors(corpus.text_encoder.graph, settings.translation, settings.dim)
        # As long as the word vectors, under a row of zeros for "no entity".
        entities, context = (functional.pad(table * settings.dim**0.5, (0, 0, 1, 0)) for table in tables)
        return {"entities": entities, "context": context}

    def __init__(self, tables: Mapping[str, Tensor], without: tuple[str, ...] = ()) -> None:
        super().__init__(tables, without)
        dim, filters = self.dim, self.dim // 2
        self.channels = [table for table in self.TABLES if self.has(table)]
        self.transform = nn.Sequential(nn.Linear(dim, dim, bias=False), nn.Tanh())  # Zeros stay zeros.
        self.kcnn = MaxConvolution((1 + len(self.channels)) * dim, filters, _WINDOWS)
        self.project = Projection(len(_WINDOWS) * filters, dim)
        self.attention = Attention(dim)
        self.click = ClickNetwork(dim)

    def read(self, texts: Texts, moments: Tensor) -> Tensor:
        """KCNN: each word of the title is stacked with the entity that it names and that entity's context."""
        words = rows(self.words, texts.title)
        knowledge = [self.transform(rows(self.get_buffer(table), texts.named)) for table in self.channels]
        features = self.kcnn(torch.cat([words, *knowledge], dim=-1), texts.title > 0)
        titles: Tensor = self.project(features, self.gists(texts))
        return titles

    def forward(self, batch: NetworkBatch) -> Tensor:
        """The user is their clicked titles, weighed against each candidate."""
        clicked, candidates = rows(batch.articles, batch.history), rows(batch.articles, batch.candidates)
        present = batch.history > 0
        if self.has("attention"):
            users = self.attention(candidates, clicked, present[:, None])
        else:
            users = mean(clicked, present)[:, None].expand_as(candidates)
        logits: Tensor = self.click(users, candidates)
        return logits
