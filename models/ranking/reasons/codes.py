"""Reason codes: the strongest true link between a user and an article, packed into one number."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, kernel, leaf
from models.embedding.innr import dot
from models.events.types import SUBJECT_SALIENCE
from models.ranking.affinity import affinity_table, clear_affinity, fill_affinity
from models.ranking.index.entries import ENTITIES
from models.ranking.index.neighbours import MAX_NEIGHBOURS
from models.ranking.index.popularity import CO_VISITS, HOURLY, decayed_readers, slot_of
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.users import UserBatch, UserInterests, interests_of, reads_of

# Codes that name no entity. Any other code is a packed ReasonPath.
LATEST, TRENDING, SIMILAR, CO_READ = -1, -2, -3, -4
SIMILAR_COSINE = 0.6  # The cosine from which an article is said to be close to a user's interests.
TRENDING_READERS = 1.5  # More than one reader in about the last hour.
WEAKEST_PATH = 0.35  # A path weaker than this, such as sharing an index of hundreds, explains nothing.
_BITS = 20
MOST_ENTITIES = 1 << _BITS
_IN_PASSING = 1 << 3 * _BITS + 2


class ReasonPath(NamedTuple):
    """From an interest of the user's, through an entity, to one in the article. Any two may be the same."""

    in_passing: bool  # The article mentions its end of the path, but is about something else.
    relation: int
    interest: int
    through: int
    subject: int

    @classmethod
    def unpack(cls, code: int) -> "ReasonPath":
        entities = (code >> _BITS * place & MOST_ENTITIES - 1 for place in (2, 1, 0))
        return cls(bool(code & _IN_PASSING), code >> 3 * _BITS & 3, *entities)


def reason_codes(users: UserBatch, rows: Indices, window: WindowSnapshot) -> Keys:
    """`rows` and the result have shape (users, size)."""
    index = window.index
    articles = index.entries, index.vectors, window.popularity.table, window.now
    return _codes(rows, users.interests, users.vectors, *articles, index.neighbours, affinity_table(index))


@kernel
def _codes(
    feeds: Indices,
    batch: UserInterests,
    user_vectors: Floats,
    entries: Records,
    vectors: Floats,
    popularity: Records,
    now: float,
    neighbours: Records,
    affinity: Records,
) -> Keys:
    codes = np.full(feeds.shape, LATEST, np.int64)
    for user, feed in enumerate(feeds):
        fill_affinity(affinity, interests_of(batch, user), neighbours)
        for place, row in enumerate(feed):
            if row < 0:
                break
            path = _best_path(entries[row], affinity, neighbours)
            if path:
                codes[user, place] = path
                continue
            slot = slot_of(popularity, entries[row]["key"])
            if slot >= 0 and _co_visited(popularity[slot], reads_of(batch, user), entries):
                codes[user, place] = CO_READ
            elif dot(user_vectors[user], vectors[row]) >= SIMILAR_COSINE:
                codes[user, place] = SIMILAR
            elif slot >= 0 and decayed_readers(popularity[slot], HOURLY, now) >= TRENDING_READERS:
                codes[user, place] = TRENDING
        clear_affinity(affinity, interests_of(batch, user), neighbours)
    return codes


@leaf
def _best_path(entry: Records, affinity: Records, neighbours: Records) -> int:
    """0 if there is none. An interest itself beats its neighbour, which beats a shared neighbour."""
    best = (WEAKEST_PATH, 0)  # Strength, and code.
    for i in range(ENTITIES):
        subject, salience = entry["entities"][i], entry["salience"][i]
        if subject < 0:
            break
        before = best[1]
        relation, source, closeness = (
            affinity[subject]["relation"],
            affinity[subject]["source"],
            affinity[subject]["closeness"],
        )
        best = _stronger(best, 100.0 * relation**4 * salience, relation, subject, subject, subject)
        best = _stronger(
            best, 10.0 * closeness * salience, affinity[source]["relation"], source, subject, subject
        )
        for j in range(MAX_NEIGHBOURS):
            through, edge = (
                neighbours[subject]["entities"][j],
                5.0 * neighbours[subject]["strength"][j] * salience,
            )
            if through < 0:
                continue
            relation, source = affinity[through]["relation"], affinity[through]["source"]
            best = _stronger(best, edge * relation, relation, through, through, subject)
            best = _stronger(
                best,
                edge * affinity[through]["closeness"],
                affinity[source]["relation"],
                source,
                through,
                subject,
            )
        if best[1] != before and salience < SUBJECT_SALIENCE:
            best = (best[0], best[1] | _IN_PASSING)
    return best[1]


@leaf
def _stronger(
    best: tuple[float, int], strength: float, relation: int, interest: int, through: int, subject: int
) -> tuple[float, int]:
    if strength <= best[0]:
        return best
    return strength, ((relation << _BITS | interest) << _BITS | through) << _BITS | subject


@leaf
def _co_visited(counts: Records, reads: Records, entries: Records) -> bool:
    written = int(counts["co_visit_count"])
    for i in range(min(written, CO_VISITS)):
        for j in range(min(len(reads), CO_VISITS)):
            if counts["co_visits"][i] == entries[reads[j]["row"]]["key"]:
                return True
    return False
