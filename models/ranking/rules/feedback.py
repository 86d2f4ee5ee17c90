"""Rules that act on what a user has passed over, or said that they are not interested in."""

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.embedding.innr import dot
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.key_table import row_of_short_key
from models.ranking.request import Candidates, Context
from models.ranking.rules.selection import DEMOTED, Selection
from models.users.ledger import hash_table, most_facts
from models.users.preferences import Preferences

MOST_SHOWINGS = 3
# A story loses this much of its score for each dismissed one that has its vector, and nothing for one
# that is no closer than UNLIKE_COSINE. A point is a factor of e in the odds of a click.
DISMISSAL_PENALTY, MOST_PENALTY, UNLIKE_COSINE = 1.5, 4.5, 0.5


class IgnoredStoryRule:
    """A thread that was on the user's screen several times comes after all else, the most shown last."""

    explanation = "The user has passed over it several times."

    def apply(self, context: Context, selection: Selection) -> None:
        if context.users.feedback.shown_starts is not None:
            showings = _showings_of(context, selection.candidates)
            _demote_ignored(selection.candidates.starts, showings, selection.scores, selection.priorities)

    def particulars(self, context: Context, row: int) -> str:
        [count] = _showings_of(context, Candidates(np.array([0, 1], np.int32), np.array([row], np.int32)))
        return f"It or its thread was shown {count} times."


class NotInterestedRule:
    """Lowers the score of whatever resembles the stories that the user has lately muted."""

    explanation = "It resembles a story that the user was not interested in."

    def apply(self, context: Context, selection: Selection) -> None:
        index, (starts, rows) = context.window.index, selection.candidates
        for user, preferences in context.users.feedback.preferences.items():
            if preferences.dismissed:
                own = slice(starts[user], starts[user + 1])
                dismissed = _dismissed_rows(preferences, index)
                _penalise(
                    index.vectors, dismissed, rows[own], selection.scores[own], selection.priorities[own]
                )

    def particulars(self, context: Context, row: int) -> str:
        index = context.window.index
        rows = _dismissed_rows(context.users.feedback.preferences[0], index)
        nearest = index.articles_at(rows[np.argsort(-index.vectors[rows] @ index.vectors[row])])
        return f"The closest is {nearest[0].id}." if nearest else ""


def _dismissed_rows(preferences: Preferences, index: ArticleIndex) -> Indices:
    return np.array([row for row in map(index.find, preferences.dismissed) if row >= 0], np.int32)


@leaf
def _penalise(vectors: Floats, dismissed: Indices, rows: Indices, scores: Floats, priorities: Floats) -> None:
    for i in range(len(rows)):
        likeness = 0.0
        for other in dismissed:
            closeness = (float(dot(vectors[rows[i]], vectors[other])) - UNLIKE_COSINE) / (1 - UNLIKE_COSINE)
            likeness += max(closeness, 0.0) ** 2
        penalty = min(DISMISSAL_PENALTY * likeness, MOST_PENALTY)
        scores[i] -= penalty
        priorities[i] -= penalty


def _showings_of(context: Context, candidates: Candidates) -> Indices:
    index, (_, starts, shown) = context.window.index, context.users.feedback
    assert starts is not None
    short_keys = np.ascontiguousarray(shown["short_keys"])
    return _showings(starts, short_keys, index.rows, index.entries, candidates)


@kernel
def _showings(
    starts: Indices, short_keys: Records, rows: Records, entries: Records, candidates: Candidates
) -> Indices:
    """How often each candidate's thread was shown to its user."""
    showings = np.zeros(len(candidates.rows), np.int32)
    threads = hash_table(most_facts(starts) * short_keys.shape[1])
    counts = np.zeros(len(threads), np.int32)
    for user in range(len(starts) - 1):
        if starts[user] == starts[user + 1]:
            continue
        threads[:], counts[:] = -1, 0
        for short_key in short_keys[starts[user] : starts[user + 1]].ravel():
            row = row_of_short_key(rows, short_key) if short_key else -1
            if row >= 0:
                slot = _slot(threads, entries[row]["thread"])
                threads[slot], counts[slot] = entries[row]["thread"], counts[slot] + 1
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            showings[i] = counts[_slot(threads, entries[candidates.rows[i]]["thread"])]
    return showings


@leaf
def _slot(threads: Records, thread: int) -> int:
    slot = thread & (len(threads) - 1)
    while threads[slot] != thread and threads[slot] != -1:
        slot = (slot + 1) & (len(threads) - 1)
    return slot


@leaf
def _demote_ignored(starts: Indices, showings: Indices, scores: Floats, priorities: Floats) -> None:
    """Scores fall too, since a feed with room for everything is still in their order."""
    for user in range(len(starts) - 1):
        lowest, highest = np.inf, -np.inf
        for i in range(starts[user], starts[user + 1]):
            lowest, highest = min(lowest, scores[i]), max(highest, scores[i])
        for i in range(starts[user], starts[user + 1]):
            if showings[i] >= MOST_SHOWINGS:
                fall = (showings[i] - MOST_SHOWINGS + 1) * (highest - lowest + 1)
                scores[i] -= fall
                priorities[i] += DEMOTED + DEMOTED - fall
