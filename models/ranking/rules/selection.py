"""Choosing each user's feed from their scored candidates, under what the rules have asked for."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from models.arrays import Floats, Indices, Keys, kernel, leaf
from models.ranking.request import Candidates, Context

# Changes of priority. Each is larger than any score, and outweighs those before it.
PROMOTED, DEMOTED, DROPPED = np.float32(1e3), np.float32(-1e4), np.float32(-1e30)
PINNED = np.float32(1e6)  # A priority that no demotion brings down among the others.


class GroupLimit(NamedTuple):
    """Once `most` candidates of a group are selected, the priority of the others changes by `penalty`."""

    groups: Keys  # (candidates,). -1 is in no group.
    most: int
    penalty: np.float32


@dataclass
class Selection:
    """What rules change. The candidates of highest priority are selected, and shown in order of score."""

    candidates: Candidates
    scores: Floats
    priorities: Floats  # The scores, until a rule changes them.
    limits: list[GroupLimit] = field(default_factory=list)
    latest_versions: bool = False  # Each selected article gives its place to the latest of its thread.
    pinned: Indices | None = None  # (users, pins): rows that are shown as they are, all the same.

    def select(self, size: int) -> tuple[Indices, Floats]:
        """Rows and scores, best first: shapes (users, size), with short feeds padded by row -1."""
        groups = np.empty((len(self.limits), len(self.scores)), np.int64)
        most, penalties = np.empty(len(groups), np.int32), np.empty(len(groups), np.float32)
        for nth, limit in enumerate(self.limits):
            groups[nth], most[nth], penalties[nth] = limit
        return _select(self.candidates, self.scores, self.priorities, groups, most, penalties, size)


class FeedRule(Protocol):
    @property
    def explanation(self) -> str:
        """The answer to "why not shown?" for an article that would be shown but for this rule."""

    def apply(self, context: Context, selection: Selection) -> None: ...


@kernel
def _select(
    candidates: Candidates,
    scores: Floats,
    priorities: Floats,
    groups: Keys,
    most: Indices,
    penalties: Floats,
    size: int,
) -> tuple[Indices, Floats]:
    users = len(candidates.starts) - 1
    feeds, feed_scores = np.full((users, size), -1, np.int32), np.zeros((users, size), np.float32)
    picks = np.empty(size, np.int32)
    for user in range(users):
        start, end = candidates.starts[user], candidates.starts[user + 1]
        own = priorities[start:end]
        for count in range(min(size, len(own))):
            best = picks[count] = first_highest(own)
            if own[best] <= DROPPED:
                break
            own[best] = DROPPED
            _insert(
                feeds[user], feed_scores[user], count, candidates.rows[start + best], scores[start + best]
            )
            for limit in range(len(groups)):
                _enforce(own, groups[limit, start:end], picks[: count + 1], most[limit], penalties[limit])
    return feeds, feed_scores


@leaf
def _enforce(priorities: Floats, groups: Keys, picks: Indices, most: int, penalty: np.float32) -> None:
    """Penalise the group of the latest pick, if that has just filled it."""
    group, selected = groups[picks[-1]], 0
    for pick in picks:
        selected += groups[pick] == group
    if group != -1 and selected == most:
        for i in range(len(priorities)):
            priorities[i] += penalty if groups[i] == group else np.float32(0)


@leaf
def _insert(feed: Indices, feed_scores: Floats, count: int, row: int, score: np.float32) -> None:
    """Add an item to the first `count`, keeping them in order of score."""
    place = count
    while place > 0 and feed_scores[place - 1] < score:
        feed[place], feed_scores[place], place = feed[place - 1], feed_scores[place - 1], place - 1
    feed[place], feed_scores[place] = row, score


@leaf
def first_highest(values: Floats) -> int:
    best, most = 0, values[0]
    for i in range(1, len(values)):
        if values[i] > most:
            best, most = i, values[i]
    return best
