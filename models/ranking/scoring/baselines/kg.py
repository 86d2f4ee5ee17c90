"""Three rankers on vectors of tags: by content, by similar items and by similar users."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Records
from models.ranking.index.key_table import row_of
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.request import Context
from models.ranking.scoring.baselines.kg_tags import TagVectors, unit_rows
from models.ranking.users import interests_of, reads_of

NEIGHBOURS = 80
MOST_STOCKS = 50


class UserItems(NamedTuple):
    """A user's recent reads and the stocks that they traded: each is an item."""

    items: sparse.csr_array  # (items, tags)
    weights: Floats  # (items,): they add up to 1.
    read: Records  # The index's rows of all that they read.

    def mean_vector(self) -> Floats:
        """Shape (tags,): the weighted mean of the items, at unit length."""
        mean: Floats = self.weights @ self.items
        return mean / max(np.linalg.norm(mean), np.float32(1e-12))


class RecentReaders(NamedTuple):
    """The latest readers of live articles, on any worker. Each is known only by their last few reads."""

    vectors: sparse.csr_array  # (peers, tags)
    places: Records  # (peers,): of the article that each has just read, in the window.
    mean: Floats  # (tags,)


class TaggedWindow:
    """What the rankers need of one snapshot, each part worked out when it is first wanted."""

    def __init__(self, snapshot: WindowSnapshot, tags: TagVectors) -> None:
        self.snapshot, self.tags = snapshot, tags

    @cached_property
    def articles(self) -> sparse.csr_array:
        """Shape (live, tags)."""
        return self.tags.of_articles(self.snapshot.index.articles_at(self.snapshot.live))

    @cached_property
    def peers(self) -> RecentReaders:
        index, live, latest = self.snapshot.index, self.snapshot.live, self.snapshot.popularity.latest()
        keys = np.column_stack((latest["key"], latest["earlier"]))
        distinct, inverse = np.unique(keys, return_inverse=True)
        found = (row_of(index.rows, key) for key in distinct.tolist())
        rows = np.array([row if index.at(row) else -1 for row in found], np.int32)[inverse]
        place_of = np.full(len(index.entries) + 1, -1)  # The spare last place is for -1.
        place_of[live] = np.arange(len(live))
        rows = rows[place_of[rows[:, 0]] >= 0]

        peer, nth = np.nonzero(rows >= 0)
        read, column = np.unique(rows[peer, nth], return_inverse=True)
        reads = sparse.csr_array((np.ones(len(peer), np.float32), (peer, column)), (len(rows), len(read)))
        vectors = unit_rows(reads @ self.tags.of_articles(index.articles_at(read)))
        return RecentReaders(
            vectors, place_of[rows[:, 0]], vectors.sum(axis=0) / np.float32(max(len(rows), 1))
        )


def by_content(window: TaggedWindow, own_items: UserItems) -> Floats:
    """The cosine with the mean of the user's items."""
    cosines: Floats = window.articles @ own_items.mean_vector()
    return cosines


def by_items(window: TaggedWindow, own_items: UserItems) -> Floats:
    """Each item of the user's votes for its nearest live articles, by its weight times their cosine."""
    cosines = (window.articles @ own_items.items.T).toarray()
    cosines[np.isin(window.snapshot.live, own_items.read)] = 0
    votes: Floats = _only_nearest(cosines) @ own_items.weights
    return votes


def by_users(window: TaggedWindow, own_items: UserItems) -> Floats:
    """The nearest peers vote for what they have just read, by their mean-centred cosine with the user.

    Centring takes out what everybody reads, which would make all users look alike.
    """
    (vectors, places, mean), vector = window.peers, own_items.mean_vector()
    theirs, own, usual = vectors @ mean, vector @ mean, mean @ mean
    # (a - mean) · (b - mean), multiplied out so that the rows stay sparse.
    products = vectors @ vector - theirs - own + usual
    cosines = products / np.sqrt(((1 - 2 * theirs + usual) * (1 - 2 * own + usual)).clip(1e-6))
    cosines[np.isin(window.snapshot.live[places], own_items.read)] = 0
    return np.bincount(places, _only_nearest(cosines.clip(0)), len(window.snapshot.live)).astype(np.float32)


def _only_nearest(cosines: Floats) -> Floats:
    """Zero all but the NEIGHBOURS largest in each column."""
    if len(cosines) > NEIGHBOURS:
        np.put_along_axis(cosines, np.argpartition(cosines, -NEIGHBOURS, axis=0)[:-NEIGHBOURS], 0, axis=0)
    return cosines


METHODS: dict[str, Callable[[TaggedWindow, UserItems], Floats]] = {
    "kg-content": by_content,
    "kg-item": by_items,
    "kg-user": by_users,
}


class KnowledgeRanker:
    def __init__(self, name: str) -> None:
        """`name` is one of METHODS, with "-no-graph" after it to leave the tags unspread."""
        method = name.removesuffix("-no-graph")
        self._score, self._use_graph = METHODS[method], method == name
        self._tagged: TaggedWindow | None = None

    def score_window(self, context: Context) -> Floats:
        """Shape (users, live articles). A user with no items gets zeros, and so the latest news."""
        window, old = context.window, self._tagged
        if self._tagged is None or self._tagged.snapshot is not window:
            tags = old.tags if old else TagVectors(window.index, self._use_graph)
            tags.keep_only(window.index.articles)
            self._tagged = TaggedWindow(window, tags)
        scores = np.zeros((len(context.users), len(window.live)), np.float32)
        for user in range(len(scores)):
            if own_items := self._items(context, user, self._tagged.tags):
                scores[user] = self._score(self._tagged, own_items)
        return scores

    def _items(self, context: Context, user: int, tags: TagVectors) -> UserItems | None:
        batch, index = context.users.interests, context.window.index
        reads = reads_of(batch, user)
        recent = reads[[weight > 0 and index.at(row) is not None for row, weight in reads.tolist()]]
        interests = interests_of(batch, user)
        stocks = interests[interests["traded"] > 0][:MOST_STOCKS]
        weights = np.concatenate((recent["weight"], stocks["traded"]))
        if not len(weights):
            return None
        articles = tags.of_articles(index.articles_at(recent["row"]))
        items = sparse.vstack((articles, tags.of_entities(stocks["entity"])), format="csr")
        return UserItems(items, weights / weights.sum(), reads["row"])
