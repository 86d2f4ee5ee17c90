"""EEG: an interpretation of Zhang, Yang and Xu's entity-graph news recommender, WWW 2021 Companion."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.ranking.scoring.neural.layers import AttentionPool, Convolution, Projection, faint, rows
from models.ranking.scoring.neural.network import Corpus, NetworkBatch, RerankerNetwork
from models.ranking.scoring.neural.texts import Texts
from models.ranking.scoring.neural.user_graph import UserGraphs


class GraphLayer(nn.Module):
    """Messages along the three kinds of edge, each kind with its own weights."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.article = faint(nn.Linear(2 * dim, dim))
        self.mention = faint(nn.Linear(3 * dim, dim))
        # It starts by making more of an entity that other clicks mention too, which few clicks cannot teach.
        self.mention.weight.data[:, -dim:] += torch.eye(dim)

    def forward(self, graphs: UserGraphs, articles: Tensor, mentions: Tensor) -> tuple[Tensor, Tensor]:
        to_articles = [articles, graphs.from_previous(articles)]
        to_mentions = [mentions, graphs.from_article(articles), graphs.from_other_mentions(mentions)]
        return (
            articles + self.article(torch.cat(to_articles, dim=-1)).tanh(),
            mentions + self.mention(torch.cat(to_mentions, dim=-1)).tanh(),
        )


class EEG(RerankerNetwork):
    PARTS = ("graph",)
    TABLES = ("entities",)
    entities: Tensor

    @staticmethod
    def prepare(corpus: Corpus) -> dict[str, Tensor]:
        return {"entities": functional.layer_norm(corpus.entity_words(), [corpus.settings.dim])}

    def __init__(self, tables: Mapping[str, Tensor], without: tuple[str, ...] = ()) -> None:
        super().__init__(tables, without)
        dim = self.dim
        width = (1 + self.has("graph")) * dim
        self.cnns = nn.ModuleList(Convolution(dim, dim, (3,)) for _ in range(3))
        self.word_attention = nn.ModuleList(AttentionPool(dim) for _ in range(3))
        self.view_attention = AttentionPool(dim)
        self.project = Projection(dim, dim)
        self.gnn = nn.ModuleList(GraphLayer(dim) for _ in range(2))
        self.click_attention = AttentionPool(width)
        self.everyone = nn.Parameter(torch.zeros(width))  # All there is of a user with no past.

    def read(self, texts: Texts, moments: Tensor) -> Tensor:
        """Title, abstract and body each pass a CNN and attention, and attention over them gives the text."""
        views = (texts.title, texts.abstract, texts.body)
        vectors = [
            attention(cnn(rows(self.words, words), words > 0), words > 0)
            for words, cnn, attention in zip(views, self.cnns, self.word_attention, strict=True)
        ]
        present = torch.stack([words[:, 0] > 0 for words in views], dim=1)
        text = self.project(self.view_attention(torch.stack(vectors, dim=1), present), self.gists(texts))
        # As a candidate, an article is a graph of its own.
        return self._with_graph(text, UserGraphs(torch.ones_like(present[:, :1]), texts.entities))

    def forward(self, batch: NetworkBatch) -> Tensor:
        """Attention pools the user's clicks, each with its place in their graph, and a dot product scores."""
        present = batch.history > 0
        read = batch.history[present]
        text = rows(batch.articles, read)[:, : self.dim]
        vectors = self._with_graph(text, UserGraphs(present, batch.entities[read]))
        clicks = vectors.new_zeros(*present.shape, vectors.shape[1]).index_put((present,), vectors)
        users: Tensor = self.everyone + self.click_attention(clicks, present)
        return (rows(batch.articles, batch.candidates) * users[:, None]).sum(dim=-1) / self.dim

    def _with_graph(self, text: Tensor, graphs: UserGraphs) -> Tensor:
        """Each article's text vector beside its graph vector, which pools its node and its mentions."""
        if not self.has("graph"):
            return text
        articles, mentions = text, rows(self.entities, graphs.entities)
        for layer in self.gnn:
            articles, mentions = layer(graphs, articles, mentions)
        return torch.cat([text, articles - text + graphs.pooled(mentions)], dim=-1)

    def loss(self, logits: Tensor, clicked: Tensor, present: Tensor) -> Tensor:
        """A softmax over the click and its negatives."""
        return functional.cross_entropy(logits.masked_fill(~present, -torch.inf), clicked)
