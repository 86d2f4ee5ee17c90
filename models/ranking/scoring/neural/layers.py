"""The layers that more than one network uses. None of them is affected by padding."""

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

Layer = TypeVar("Layer", bound=nn.Module)


def rows(table: Tensor, numbers: Tensor) -> Tensor:
    """table[numbers], with a gradient that is much quicker on a CPU."""
    return functional.embedding(numbers, table)


def mean(values: Tensor, present: Tensor) -> Tensor:
    """(..., n, dim) and (..., n) to (..., dim); zeros where nothing is present."""
    return (values * present[..., None]).sum(dim=-2) / present.sum(dim=-1, keepdim=True).clamp(min=1)


def bag_mean(table: Tensor, numbers: Tensor) -> Tensor:
    """The mean of each line's rows, leaving out row 0: (lines, n) to (lines, dim)."""
    return functional.embedding_bag(numbers, table, mode="mean", padding_idx=0)


def shares(logits: Tensor, present: Tensor) -> Tensor:
    """A softmax over what is present; zeros where nothing is."""
    return logits.masked_fill(~present, -1e9).softmax(dim=-1) * present


def faint(layer: Layer) -> Layer:
    """The layer with a tenth of its usual first weights, so that it hardly disturbs what it is added to."""
    for weights in layer.parameters():
        weights.data /= 10
    return layer


class Convolution(nn.Module):
    """(texts, length, inputs) to (texts, length, filters * len(windows)), for the window from each word."""

    def __init__(self, inputs: int, filters: int, windows: tuple[int, ...]) -> None:
        super().__init__()
        self.windows = windows
        self.filters = nn.ModuleList(nn.Conv1d(inputs, filters, window) for window in windows)

    def forward(self, words: Tensor, present: Tensor) -> Tensor:
        channels = (words * present[..., None]).transpose(1, 2)
        maps = [
            filters(functional.pad(channels, (0, window - 1)))
            for window, filters in zip(self.windows, self.filters, strict=True)
        ]
        return torch.cat(maps, dim=1).transpose(1, 2).relu() * present[..., None]


class MaxConvolution(Convolution):
    """Kim's text CNN: (texts, length, inputs) to (texts, filters * len(windows))."""

    def forward(self, words: Tensor, present: Tensor) -> Tensor:
        return super().forward(words, present).max(dim=1).values


class AttentionPool(nn.Module):
    """Additive attention with a learned query: (..., n, dim) to (..., dim)."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.weigh = nn.Sequential(nn.Linear(dim, dim // 2 + 1), nn.Tanh(), nn.Linear(dim // 2 + 1, 1))

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        weights = shares(self.weigh(values).squeeze(-1), present)
        return (weights[..., None] * values).sum(dim=-2)


class Attention(nn.Module):
    """Weighs values against each query: (users, queries, dim) and (users, n, dim) to (users, queries, dim).

    `present` is (users, queries or 1, n). The weight is bilinear, so a user's pairs take one matrix product.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.query = nn.Linear(dim, dim)
        nn.init.eye_(self.query.weight)  # It starts by attending to what is alike.

    def forward(self, queries: Tensor, values: Tensor, present: Tensor) -> Tensor:
        logits = self.query(queries) @ values.transpose(1, 2) / values.shape[-1] ** 0.5
        return shares(logits, present) @ values


class ClickNetwork(nn.Module):
    """The logit of a click, from two (users, candidates, dim).

    It also gets their product: from [user, candidate] alone, learning to compare takes millions of clicks.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dense = nn.Sequential(nn.Linear(3 * dim, dim), nn.ReLU(), faint(nn.Linear(dim, 1)))

    def forward(self, users: Tensor, candidates: Tensor) -> Tensor:
        product = users * candidates
        learned: Tensor = self.dense(torch.cat([users, candidates, product], dim=-1)).squeeze(-1)
        return learned + product.mean(dim=-1)


class Projection(nn.Sequential):
    """From pooled features to an article's vector, with zero mean and unit variance.

    They are added to its gist, the mean of its title's words. Like titles have like gists from the start,
    where a random CNN hides that, and thousands of clicks are too few to find it again.
    """

    def __init__(self, inputs: int, dim: int) -> None:
        super().__init__(nn.Dropout(0.2), faint(nn.Linear(inputs, dim)), nn.LayerNorm(dim))
        self.gist_share = nn.Parameter(torch.ones(()))

    def forward(self, features: Tensor, gists: Tensor) -> Tensor:  # type: ignore[override]
        dropout, dense, norm = self
        vectors: Tensor = norm(dense(dropout(features)) + self.gist_share * gists)
        return vectors
