"""GNewsRec: Hu, Li, Shi, Yang and Shao, "Graph Neural News Recommendation with Long-term and Short-term
Interest Modeling", Information Processing & Management, 2020."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.ranking.scoring.neural.layers import (
    Attention,
    ClickNetwork,
    MaxConvolution,
    Projection,
    bag_mean,
    faint,
    mean,
    rows,
)
from models.ranking.scoring.neural.neighbours import edges_of, reader_edges, topic_neighbours
from models.ranking.scoring.neural.network import Corpus, NetworkBatch, RerankerNetwork
from models.ranking.scoring.neural.texts import Texts
from models.ranking.scoring.neural.topics import fit_topics, main_topics

RECENT = 10
_KINDS = ("stock", "company", "industry", "concept")


class Aggregate(nn.Module):
    """One GNN layer: a node, and the mean of its neighbours."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dense = faint(nn.Linear(2 * dim, dim))

    def forward(self, nodes: Tensor, neighbours: Tensor) -> Tensor:
        both = torch.cat([nodes.expand_as(neighbours), neighbours], dim=-1)
        return nodes + neighbours + torch.tanh(self.dense(both))


class GNewsRec(RerankerNetwork):
    PARTS = ("gnn", "short-term", "topics")
    TABLES = (
        "entities",
        "kinds",
        "lda",
        "topic_reads",
        "read_keys",
        "read_edges",
        "edge_reads",
        "edge_times",
    )
    entities: Tensor
    kinds: Tensor
    lda: Tensor
    topic_reads: Tensor
    read_keys: Tensor
    read_edges: Tensor
    edge_reads: Tensor
    edge_times: Tensor

    @staticmethod
    def prepare(corpus: Corpus) -> dict[str, Tensor]:
        log, ids = corpus.log, corpus.text_encoder.graph.ids
        texts = corpus.text_encoder.texts(log.articles)
        gists = bag_mean(corpus.words, texts.title)
        lda = fit_topics(texts, len(corpus.words), corpus.settings.topics, corpus.seed)
        return {
            "entities": corpus.entity_words(),
            "kinds": torch.tensor([0, *(_kind_of(entity) for entity in ids)]),
            "lda": lda,
            "topic_reads": topic_neighbours(texts, gists, lda),
            **reader_edges(log.clicks, [article.id for article in log.articles], gists),
        }

    def __init__(self, tables: Mapping[str, Tensor], without: tuple[str, ...] = ()) -> None:
        super().__init__(tables, without)
        dim = self.dim
        self.title_cnn = MaxConvolution(dim, dim // 2, (1, 3))
        self.kind = nn.Embedding(len(_KINDS), dim)
        self.profile_cnn = MaxConvolution(2 * dim, dim, (1,))
        self.project = Projection(2 * (dim // 2) + dim, dim)

        self.topic = faint(nn.Embedding(self.lda.shape[1], dim))
        self.someone = nn.Parameter(torch.zeros(dim))  # Every user's own vector: they differ by their edges.
        self.lift = faint(nn.Linear(dim, dim))  # From a gist to the space of articles.
        self.first, self.second = Aggregate(dim), Aggregate(dim)

        # Not in the paper, whose LSTM has far more clicks from which to learn that later ones count more.
        self.recency = nn.Parameter(torch.linspace(0.2, 1.5, RECENT)[:, None])
        self.content_attention = Attention(dim)
        self.lstm = nn.LSTM(dim, dim, batch_first=True)
        self.state_attention = Attention(dim)
        self.sequence_cnn = faint(MaxConvolution(dim, dim, (3,)))

        interests = self.has("gnn") + 2 * self.has("short-term")
        self.fuse = nn.Linear(interests * dim, dim)
        # It starts as their mean, which keeps users in the space of articles and saves several epochs.
        self.fuse.weight = nn.Parameter(torch.eye(dim).repeat(1, interests) / interests)
        self.click = ClickNetwork(dim)

    def read(self, texts: Texts, moments: Tensor) -> Tensor:
        """Two CNNs read the title and the profile. Then the article's vector after each GNN layer."""
        title = self.title_cnn(rows(self.words, texts.title), texts.title > 0)
        profile = torch.cat([rows(self.entities, texts.entities), self.kind(self.kinds[texts.entities])], -1)
        features = torch.cat([title, self.profile_cnn(profile, texts.entities > 0)], dim=-1)
        text = self.project(features, self.gists(texts))
        if not self.has("gnn"):
            return torch.cat([text, text, text], dim=-1)
        near, far, present = self._neighbours(texts, moments)
        once = self.first(text, mean(near, present))
        twice = self.second(once, mean(self.first(near, self.lift(far)), present))
        return torch.cat([text, once, functional.layer_norm(twice, [self.dim])], dim=-1)

    def _neighbours(self, texts: Texts, moments: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """An article's topic and its readers so far: their vectors, their own neighbours, and which exist."""
        topics = main_topics(texts, self.lda)[:, None]
        edges = edges_of(texts.keys, self.read_keys, self.read_edges)
        near = torch.cat([self.topic(topics), self.someone.expand(*edges.shape, -1)], dim=1)
        far = torch.cat([rows(self.topic_reads, topics), rows(self.edge_reads, edges)], dim=1)
        has_topic = torch.full_like(topics, self.has("topics"), dtype=torch.bool)
        has_read = (edges > 0) & (self.edge_times[edges] <= moments[:, None])
        return near, far, torch.cat([has_topic, has_read], dim=1)

    def forward(self, batch: NetworkBatch) -> Tensor:
        text, _, candidates = rows(batch.articles, batch.candidates).chunk(3, dim=-1)
        interests = [self._long_term(batch)] if self.has("gnn") else []
        interests += self._short_term(batch, text) if self.has("short-term") else []
        users = self.fuse(torch.cat([interest.expand_as(text) for interest in interests], dim=-1))
        logits: Tensor = self.click(users, candidates)
        return logits

    def _long_term(self, batch: NetworkBatch) -> Tensor:
        """The user's node after both layers. Its neighbours are what they read."""
        text, once, _ = bag_mean(batch.articles, batch.history).chunk(3, dim=-1)
        twice = self.second(self.first(self.someone, text), once)
        return functional.layer_norm(twice, [self.dim])[:, None]

    def _short_term(self, batch: NetworkBatch, candidates: Tensor) -> list[Tensor]:
        """The latest clicks: their content, weighed against each candidate, and their sequence."""
        latest = functional.pad(batch.history, (RECENT, 0))[:, -RECENT:]
        present = latest > 0
        clicked = rows(batch.articles, latest)[..., : self.dim] * present[..., None]
        content = self.content_attention(candidates, clicked * self.recency, present[:, None])
        states, _ = self.lstm(clicked)
        so_far = present[:, None].expand(-1, RECENT, -1).tril()
        sequence = self.sequence_cnn(self.state_attention(states, states, so_far), present)
        return [content, sequence[:, None]]


def _kind_of(entity: str) -> int:
    """A topic counts as a concept, so stored networks keep their shape."""
    return _KINDS.index(entity.partition(":")[0].replace("topic", "concept"))
