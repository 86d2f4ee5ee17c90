"""Requests as arrays: each distinct article once, and users as lists of its rows."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from models.events.types import Article
from models.ranking.scoring.neural.impressions import LabelledRequest
from models.ranking.scoring.neural.inputs import HISTORY, STOCKS, RerankRequest
from models.ranking.scoring.neural.texts import TextEncoder, Texts, padded

_Key = tuple[str, float, str, str] | str  # A version of an article, as one linker saw it, or a stock.


class ArticleRows:
    """Gives each version of an article one row. Row 0 is a blank that pads."""

    def __init__(self, text_encoder: TextEncoder) -> None:
        self._lexicon = text_encoder
        self._rows: dict[_Key, int] = {}
        self._new = [Article("", 0.0, "")]

    def __len__(self) -> int:
        return 1 + len(self._rows)

    def of(self, requests: Sequence[RerankRequest]) -> tuple[Tensor, Tensor]:
        """Histories, padded on the left, and candidates, padded on the right: (requests, longest) rows."""
        pasts = [self._past(request)[::-1] for request in requests]
        candidates = [list(map(self._article, request.candidates)) for request in requests]
        return (
            padded(pasts, max(1, *map(len, pasts))).flip(1),
            padded(candidates, max(1, *map(len, candidates))),
        )

    def new_texts(self) -> Texts:
        """The rows that were given out since this was last called."""
        new, self._new = self._new, []
        return self._lexicon.texts(new)

    def _past(self, request: RerankRequest) -> list[int]:
        stocks = [stock for stock in request.stocks[-STOCKS:] if stock in self._lexicon.graph.index]
        return [*map(self._stock, stocks), *map(self._article, request.history[-HISTORY:])]

    def _stock(self, stock: str) -> int:
        return self._rows.get(stock) or self._add(stock, self._lexicon.stock_as_article(stock))

    def _article(self, article: Article) -> int:
        version = (article.id, article.updated_at, article.title, article.linker)
        return self._rows.get(version) or self._add(version, article)

    def _add(self, key: _Key, article: Article) -> int:
        self._new.append(article)
        self._rows[key] = row = len(self)
        return row


class Examples(NamedTuple):
    """Impressions as arrays, in time order."""

    texts: Texts
    history: Tensor  # (examples, longest) rows of texts
    candidates: Tensor  # (examples, most) rows of texts
    clicked: Tensor  # (examples,)
    times: Tensor  # (examples,)

    @classmethod
    def of(cls, impressions: Sequence[LabelledRequest], text_encoder: TextEncoder) -> "Examples":
        rows = ArticleRows(text_encoder)
        requests, times, clicked = zip(*impressions, strict=True)
        history, candidates = rows.of(requests)
        moments = torch.tensor(times, dtype=torch.float64)
        return cls(rows.new_texts(), history, candidates, torch.tensor(clicked), moments)

    def to(self, device: torch.device) -> "Examples":
        return Examples(self.texts.to(device), *(part.to(device) for part in self[1:]))
