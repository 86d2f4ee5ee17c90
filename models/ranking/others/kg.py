"""Three rankers on vectors of tags: by content, by similar items and by similar users."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from models.arrays import Floats, Records
from models.ranking.others.kg_tags import Tags, unit_rows
from models.ranking.readers import Readers
from models.ranking.view import Shortlist, View, whole_window
from models.ranking.window.keytable import row_of
from models.registry.model import Model

NEIGHBOURS = 80
MOST_STOCKS = 50


class Past(NamedTuple):
    """A user's recent reads and the stocks that they traded: each is an item."""

    items: sparse.csr_array  # (items, tags)
    weights: Floats  # (items,): they add up to 1.
    read: Records  # The catalogue's rows of all that they read.

    def taste(self) -> Floats:
        """Shape (tags,): the weighted mean of the items, at unit length."""
        mean: Floats = self.weights @ self.items
        return mean / max(np.linalg.norm(mean), np.float32(1e-12))


class Peers(NamedTuple):
    """The latest readers of live articles, on any worker. Each is known only by their last few reads."""

    tastes: sparse.csr_array  # (peers, tags)
    places: Records  # (peers,): of the article that each has just read, in the window.
    mean: Floats  # (tags,)


class Window:
    """What the rankers need of one view, each part worked out when it is first wanted."""

    def __init__(self, view: View, tags: Tags) -> None:
        self.view, self._tags = view, tags

    @cached_property
    def articles(self) -> sparse.csr_array:
        """Shape (live, tags)."""
        return self._tags.of_articles(self.view.catalogue.articles_at(self.view.live))

    @cached_property
    def peers(self) -> Peers:
        catalogue, live, latest = self.view.catalogue, self.view.live, self.view.heat.latest()
        keys = np.column_stack((latest["key"], latest["earlier"]))
        distinct, inverse = np.unique(keys, return_inverse=True)
        found = (row_of(catalogue.rows, key) for key in distinct.tolist())
        rows = np.array([row if catalogue.at(row) else -1 for row in found], np.int32)[inverse]
        place_of = np.full(len(catalogue.entries) + 1, -1)  # The spare last place is for -1.
        place_of[live] = np.arange(len(live))
        rows = rows[place_of[rows[:, 0]] >= 0]

        peer, nth = np.nonzero(rows >= 0)
        read, column = np.unique(rows[peer, nth], return_inverse=True)
        reads = sparse.csr_array((np.ones(len(peer), np.float32), (peer, column)), (len(rows), len(read)))
        tastes = unit_rows(reads @ self._tags.of_articles(catalogue.articles_at(read)))
        return Peers(tastes, place_of[rows[:, 0]], tastes.sum(axis=0) / np.float32(max(len(rows), 1)))


def by_content(window: Window, past: Past) -> Floats:
    """The cosine with the user's taste."""
    cosines: Floats = window.articles @ past.taste()
    return cosines


def by_items(window: Window, past: Past) -> Floats:
    """Each item of the user's votes for its nearest live articles, by its weight times their cosine."""
    cosines = (window.articles @ past.items.T).toarray()
    cosines[np.isin(window.view.live, past.read)] = 0
    votes: Floats = _only_nearest(cosines) @ past.weights
    return votes


def by_users(window: Window, past: Past) -> Floats:
    """The nearest peers vote for what they have just read, by their mean-centred cosine with the user.

    Centring takes out what everybody reads, which would make all users look alike.
    """
    (tastes, places, mean), taste = window.peers, past.taste()
    theirs, own, usual = tastes @ mean, taste @ mean, mean @ mean
    # (a - mean) · (b - mean), multiplied out so that the rows stay sparse.
    products = tastes @ taste - theirs - own + usual
    cosines = products / np.sqrt(((1 - 2 * theirs + usual) * (1 - 2 * own + usual)).clip(1e-6))
    cosines[np.isin(window.view.live[places], past.read)] = 0
    return np.bincount(places, _only_nearest(cosines.clip(0)), len(window.view.live)).astype(np.float32)


def _only_nearest(cosines: Floats) -> Floats:
    """Zero all but the NEIGHBOURS largest in each column."""
    if len(cosines) > NEIGHBOURS:
        np.put_along_axis(cosines, np.argpartition(cosines, -NEIGHBOURS, axis=0)[:-NEIGHBOURS], 0, axis=0)
    return cosines


SCORERS: dict[str, Callable[[Window, Past], Floats]] = {
    "kg-content": by_content,
    "kg-item": by_items,
    "kg-user": by_users,
}


class KnowledgeRanker:
    """Scores the whole window. Of equal scores the newer article wins, so a new user gets the latest news."""

    def __init__(self, score: Callable[[Window, Past], Floats], tags: Tags) -> None:
        self._score, self._tags = score, tags
        self._window: Window | None = None

    def shortlist(self, view: View, readers: Readers) -> Shortlist:
        if self._window is None or self._window.view is not view:
            self._tags.keep_only(view.catalogue.articles)
            self._window = Window(view, self._tags)
        scores = np.zeros((len(readers.user_ids), len(view.live)), np.float32)
        for user in range(len(scores)):
            if past := self._past(view, readers, user):
                scores[user] = self._score(self._window, past)
        return whole_window(view, scores)

    def _past(self, view: View, readers: Readers, user: int) -> Past | None:
        tastes, catalogue = readers.tastes, view.catalogue
        reads = tastes.reads[tastes.read_starts[user] : tastes.read_starts[user + 1]]
        recent = reads[[weight > 0 and catalogue.at(row) is not None for row, weight in reads.tolist()]]
        interests = tastes.interests[tastes.interest_starts[user] : tastes.interest_starts[user + 1]]
        stocks = interests[interests["traded"] > 0][:MOST_STOCKS]
        weights = np.concatenate((recent["weight"], stocks["traded"]))
        if not len(weights):
            return None
        articles = self._tags.of_articles(catalogue.articles_at(recent["row"]))
        items = sparse.vstack((articles, self._tags.of_entities(stocks["entity"])), format="csr")
        return Past(items, weights / weights.sum(), reads["row"])


def knowledge_ranker(name: str, model: Model, ties: Records) -> KnowledgeRanker:
    """`name` is one of SCORERS, with "-no-graph" after it to leave the tags unspread."""
    method = name.removesuffix("-no-graph")
    return KnowledgeRanker(SCORERS[method], Tags(model, ties if method == name else None))
