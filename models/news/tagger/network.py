"""The BiLSTM-CRF. Batches are (sentences, tokens, ...), padded on the right."""

import torch
from torch import Tensor, nn

from models.news.tagger.gazetteer import HINTS
from models.news.tagger.tags import OUTSIDE, TAGS, may_follow
from models.news.tagger.tokens import HINT, RARITIES, RARITY, SHAPE, SHAPES, UNIT, WORD

WORD_WIDTH = 48
HINT_WIDTH = 32
NEVER = -1e4

_POWERS_OF_TWO = 2 ** torch.arange(HINTS)


class BiLstmCrf(nn.Module):
    def __init__(self, vocabulary: int, hidden: int, *, hinted: bool = False) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, WORD_WIDTH)
        self.shapes = nn.Embedding(SHAPES, 24)
        self.rarities = nn.Embedding(RARITIES, 8)
        self.hints = nn.Linear(HINTS, HINT_WIDTH) if hinted else None
        width = 2 * WORD_WIDTH + 32 + hinted * HINT_WIDTH
        self.dropout = nn.Dropout(0.3)
        # One LSTM each way, so that padding never comes first. Packed sequences are far slower on a CPU.
        self.ahead = nn.LSTM(width, hidden, batch_first=True)
        self.back = nn.LSTM(width, hidden, batch_first=True)
        self.scores = nn.Linear(2 * hidden, TAGS)
        self.transitions = nn.Parameter(torch.zeros(TAGS, TAGS))
        self._forbidden = torch.from_numpy(~may_follow())

    def emissions(self, features: Tensor, lengths: Tensor) -> Tensor:
        """(sentences, tokens, columns) features to (sentences, tokens, tags) scores."""
        parts = [
            self.words(features[..., UNIT : WORD + 1]).flatten(2),
            self.shapes(features[..., SHAPE]),
            self.rarities(features[..., RARITY]),
        ]
        if self.hints:
            parts.append(self.hints(_bits(features[..., HINT])))
        inputs = self.dropout(torch.cat(parts, 2))
        mirror = (lengths[:, None] - 1 - torch.arange(features.shape[1])) % features.shape[1]
        mirror = (mirror + features.shape[1] * torch.arange(features.shape[0])[:, None]).flatten()

        def mirrored(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view_as(states)

        states = torch.cat((self.ahead(inputs)[0], mirrored(self.back(mirrored(inputs))[0])), 2)
        scores: Tensor = self.scores(self.dropout(states))
        return scores

    def loss(self, features: Tensor, lengths: Tensor, allowed: Tensor) -> Tensor:
        """Minus the log-probability of all paths through the `allowed` (sentences, tokens, tags), a token."""
        emissions = self.emissions(features, lengths)
        both = torch.cat((emissions, emissions.masked_fill(~allowed, NEVER)))
        every_path, allowed_paths = self.log_partition(both, lengths.repeat(2)).chunk(2)
        return (every_path - allowed_paths).sum() / lengths.sum()

    def log_partition(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """The forward algorithm, on probabilities that are rescaled at each step."""
        moves = self.moves().exp()
        peaks = emissions.detach().amax(2, keepdim=True)
        # A sentence starts as if after an O.
        alpha = nn.functional.one_hot(torch.full_like(lengths, OUTSIDE), TAGS).float()
        scales = []
        for chances in (emissions - peaks).exp().unbind(1):
            alpha = (alpha @ moves) * chances
            scales.append(alpha.sum(1, keepdim=True) + 1e-30)
            alpha = alpha / scales[-1]
        steps = torch.cat(scales, 1).log() + peaks[..., 0]
        return steps.masked_fill(torch.arange(emissions.shape[1]) >= lengths[:, None], 0).sum(1)

    def moves(self) -> Tensor:
        return self.transitions.masked_fill(self._forbidden, NEVER)


def _bits(hints: Tensor) -> Tensor:
    return (hints[..., None] // _POWERS_OF_TWO % 2).float()
