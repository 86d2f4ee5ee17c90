"""The simple rankers: the paper's two cosines, and the baselines that any recommender has to beat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.events.keys import key_of
from models.ranking.features.groups import FEATURES
from models.ranking.request import Candidates, Context
from models.ranking.scoring.scorer import Scorer
from models.ranking.users import FOLLOWS, interests_of


@dataclass(frozen=True)
class WholeWindowScorer(Scorer):
    # Gives shape (users, live articles) or, if it is the same for all users, (live articles,).
    score_window: Callable[[Context], Floats]

    def score(self, context: Context, candidates: Candidates) -> Floats:
        users, window = len(context.users), context.window
        scores = np.broadcast_to(self.score_window(context), (users, len(window.live)))
        user_of = np.repeat(np.arange(users), np.diff(candidates.starts))
        return np.asarray(scores[user_of, window.places[candidates.rows]], np.float32)


def innr(context: Context) -> Floats:
    """The cosine, with vectors made from entities for whatever came after training."""
    return context.users.vectors @ context.window.index.vectors[context.window.live].T


def nnr(context: Context) -> Floats:
    """The cosine of learned vectors alone: a user or an article that training did not see scores 0."""
    index, live, learned = context.window.index, context.window.live, context.users.learned
    users = np.zeros_like(context.users.vectors)
    users[learned >= 0] = index.space.users[learned[learned >= 0]]
    scores: Floats = users @ index.vectors[live].T * index.entries["learned"][live]
    return scores


def newest(context: Context) -> Floats:
    return -_feature(context, "age")


def trending(context: Context) -> Floats:
    """Readers in about the last hour. Among articles with none, the newest comes first."""
    readers, hours = (np.expm1(_feature(context, name)) for name in ("readers_in_hour", "age"))
    return readers - np.float32(1e-6) * hours


def popular(context: Context) -> Floats:
    return _feature(context, "readers")


def holdings(context: Context) -> Floats:
    """News that names a stock that the user holds, then one that they have traded or watched."""
    index, live = context.window.index, context.window.live
    entities, scores = index.entries["entities"][live], np.zeros((len(context.users), len(live)), np.float32)
    for user in range(len(scores)):
        interests = interests_of(context.users.interests, user)
        relations = np.zeros(len(index.neighbours) + 1, np.float32)  # The spare last place is for -1.
        relations[interests["entity"]] = np.where(interests["relation"] >= FOLLOWS, interests["relation"], 0)
        scores[user] = relations[entities].max(axis=1)
    return scores


def random(context: Context) -> Floats:
    """Seeded by the user and the moment, so that a replay repeats."""
    window = context.window
    seeds = [(key_of(user_id), int(window.now)) for user_id in context.users.user_ids]
    draws = [np.random.default_rng(seed).random(len(window.live)) for seed in seeds]
    return np.array(draws, np.float32).reshape(len(seeds), len(window.live))


def _feature(context: Context, name: str) -> Floats:
    values: Floats = FEATURES.of_articles(context.window)[FEATURES.names.index(name)]
    return values


SIMPLE_RANKERS: dict[str, Callable[[Context], Floats]] = {
    ranker.__name__: ranker for ranker in (innr, nnr, newest, trending, popular, holdings, random)
}
