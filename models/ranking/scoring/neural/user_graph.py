"""EEG's graph of each user's clicks, for a batch of users at once."""

import torch
from torch import Tensor

from models.ranking.scoring.neural.layers import rows


class UserGraphs:
    """A node for each click, and one for each mention of an entity in a clicked article.

    Each `from_` method carries the (nodes, dim) vectors along one kind of edge.
    """

    def __init__(self, present: Tensor, entities: Tensor) -> None:
        """`present` is (users, longest), and `entities` (clicks, ENTITIES) for its true cells in order."""
        users = present.nonzero()[:, 0]
        self._follows = (users.diff(prepend=users.new_tensor([-1])) == 0)[:, None]
        self._mention_counts = entities.count_nonzero(dim=1)[:, None]
        self._clicks = entities.nonzero()[:, 0]
        self.entities = entities[entities > 0]  # (mentions,)
        pairs = users[self._clicks] << 32 | self.entities
        _, self._groups, sizes = torch.unique(pairs, return_inverse=True, return_counts=True)
        self._others: Tensor = sizes[self._groups, None] - 1

    def from_previous(self, articles: Tensor) -> Tensor:
        """From each article to the next that its user read."""
        return articles.roll(1, dims=0) * self._follows

    def from_article(self, articles: Tensor) -> Tensor:
        """From each article to its mentions."""
        return rows(articles, self._clicks)

    def from_other_mentions(self, mentions: Tensor) -> Tensor:
        """Both ways between a user's mentions of one entity: the mean of the others."""
        totals = torch.zeros_like(mentions).index_add(0, self._groups, mentions)
        return (rows(totals, self._groups) - mentions) / self._others.clamp(min=1)

    def pooled(self, mentions: Tensor) -> Tensor:
        """(clicks, dim): the mean of each article's mentions."""
        totals = mentions.new_zeros(len(self._follows), mentions.shape[1]).index_add(
            0, self._clicks, mentions
        )
        return totals / self._mention_counts.clamp(min=1)
