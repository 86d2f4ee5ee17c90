"""The simple rankers: the paper's two cosines, and the baselines that any recommender has to beat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.embedding.space import Space
from models.events.keys import key_of
from models.ranking.default import signals
from models.ranking.readers import FOLLOWS, Readers
from models.ranking.view import Shortlist, View, whole_window

Scorer = Callable[[View, Readers, Space], Floats]


@dataclass(frozen=True)
class Simple:
    """Scores the whole window, in shape (users, live) or, if it is the same for all, (live,).

    Of equal scores the newer article wins.
    """

    score: Scorer
    space: Space

    def shortlist(self, view: View, readers: Readers) -> Shortlist:
        shape = len(readers.user_ids), len(view.live)
        return whole_window(view, np.broadcast_to(self.score(view, readers, self.space), shape))


def innr(view: View, readers: Readers, space: Space) -> Floats:
    """The cosine, with vectors made from entities for whatever came after training."""
    return readers.vectors @ view.catalogue.vectors[view.live].T


def nnr(view: View, readers: Readers, space: Space) -> Floats:
    """The cosine of learned vectors alone: a user or an article that training did not see scores 0."""
    users = np.zeros_like(readers.vectors)
    users[readers.learned >= 0] = space.users[readers.learned[readers.learned >= 0]]
    scores: Floats = (
        users @ view.catalogue.vectors[view.live].T * view.catalogue.entries["learned"][view.live]
    )
    return scores


def newest(view: View, readers: Readers, space: Space) -> Floats:
    return -view.signals[:, signals.AGE]


def trending(view: View, readers: Readers, space: Space) -> Floats:
    """Readers in about the last hour. One whose readers are long gone falls back among the unread."""
    hours = np.expm1(view.signals[:, signals.AGE])
    return np.expm1(view.signals[:, signals.READERS_IN_HOUR]) - np.float32(1e-6) * hours


def popular(view: View, readers: Readers, space: Space) -> Floats:
    return view.signals[:, signals.READERS]


def holdings(view: View, readers: Readers, space: Space) -> Floats:
    """News that names a stock that the user holds, then one that they have traded or watched."""
    entities = view.catalogue.entries["entities"][view.live]
    scores = np.zeros((len(readers.user_ids), len(view.live)), np.float32)
    for user, interests in enumerate(
        np.split(readers.tastes.interests, readers.tastes.interest_starts[1:-1])
    ):
        bonds = np.zeros(len(space.entities) + 1, np.float32)  # The spare last place is for -1.
        bonds[interests["entity"]] = np.where(interests["bond"] >= FOLLOWS, interests["bond"], 0)
        scores[user] = bonds[entities].max(axis=1)
    return scores


def random(view: View, readers: Readers, space: Space) -> Floats:
    """Seeded by the user and the moment, so that a replay repeats."""
    seeds = [(key_of(user_id), int(view.now)) for user_id in readers.user_ids]
    return np.array([np.random.default_rng(seed).random(len(view.live), np.float32) for seed in seeds])


SCORERS: dict[str, Scorer] = {
    scorer.__name__: scorer for scorer in (innr, nnr, newest, trending, popular, holdings, random)
}
