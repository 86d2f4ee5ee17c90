"""Why an article is in a feed: the strongest true link between it and the user, as one number."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, kernel, leaf
from models.embedding.innr import dot
from models.ranking.default.marks import mark, wipe
from models.ranking.default.signals import READERS_IN_HOUR
from models.ranking.readers import Tastes
from models.ranking.window.entries import ABOUT, ENTITIES
from models.ranking.window.heat import COMPANIONS, slot_of
from models.ranking.window.ties import WIDTH

# Grounds that need no entity.
LATEST, TRENDING, SIMILAR, CO_READ = -1, -2, -3, -4
CLOSE = 0.6  # The cosine from which an article is said to be close to a user's interests.
BUSY = np.log1p(1.5)  # More than one reader in about the last hour.
FAINT = 0.35  # A route weaker than this, such as sharing an index of hundreds, explains nothing.
_BITS = 20
MOST_ENTITIES = 1 << _BITS
_IN_PASSING = 1 << 3 * _BITS + 2


class Route(NamedTuple):
    """From an interest of the user's, through an entity, to one in the article. Any two may be the same."""

    in_passing: bool  # The article mentions its end of the route, but is about something else.
    bond: int
    interest: int
    through: int
    subject: int

    @classmethod
    def unpack(cls, ground: int) -> "Route":
        entities = (ground >> _BITS * place & MOST_ENTITIES - 1 for place in (2, 1, 0))
        return cls(bool(ground & _IN_PASSING), ground >> 3 * _BITS & 3, *entities)


@kernel
def grounds_of(
    feeds: Indices,
    tastes: Tastes,
    user_vectors: Floats,
    entries: Records,
    vectors: Floats,
    heat: Records,
    ties: Records,
    marks: Records,
) -> Keys:
    """Shape (users, size): a packed Route, or one of the grounds above."""
    grounds = np.full(feeds.shape, LATEST, np.int64)
    for user, feed in enumerate(feeds):
        interests = tastes.interests[tastes.interest_starts[user] : tastes.interest_starts[user + 1]]
        reads = tastes.reads[tastes.read_starts[user] : tastes.read_starts[user + 1]]
        mark(marks, interests, ties)
        for place, row in enumerate(feed):
            if row < 0:
                break
            route = _best_route(entries[row], marks, ties)
            if route:
                grounds[user, place] = route
            elif _read_beside(entries[row]["key"], reads, entries, heat):
                grounds[user, place] = CO_READ
            elif dot(user_vectors[user], vectors[row]) >= CLOSE:
                grounds[user, place] = SIMILAR
            elif entries[row]["signals"][READERS_IN_HOUR] >= BUSY:
                grounds[user, place] = TRENDING
        wipe(marks, interests, ties)
    return grounds


@leaf
def _best_route(entry: Records, marks: Records, ties: Records) -> int:
    """0 if there is none. Naming an interest beats being tied to one, which beats sharing a tie with one."""
    best = (FAINT, 0)  # Strength, and route.
    for i in range(ENTITIES):
        subject, salience = entry["entities"][i], entry["salience"][i]
        if subject < 0:
            break
        before = best[1]
        bond, source, closeness = (
            marks[subject]["bond"],
            marks[subject]["source"],
            marks[subject]["closeness"],
        )
        best = _stronger(best, 100.0 * bond**4 * salience, bond, subject, subject, subject)
        best = _stronger(best, 10.0 * closeness * salience, marks[source]["bond"], source, subject, subject)
        for j in range(WIDTH):
            through, tie = ties[subject]["to"][j], 5.0 * ties[subject]["strength"][j] * salience
            if through < 0:
                continue
            bond, source = marks[through]["bond"], marks[through]["source"]
            best = _stronger(best, tie * bond, bond, through, through, subject)
            best = _stronger(
                best, tie * marks[through]["closeness"], marks[source]["bond"], source, through, subject
            )
        if best[1] != before and salience < ABOUT:
            best = (best[0], best[1] | _IN_PASSING)
    return best[1]


@leaf
def _stronger(
    best: tuple[float, int], strength: float, bond: int, interest: int, through: int, subject: int
) -> tuple[float, int]:
    if strength <= best[0]:
        return best
    return strength, ((bond << _BITS | interest) << _BITS | through) << _BITS | subject


@leaf
def _read_beside(key: int, reads: Records, entries: Records, heat: Records) -> bool:
    slot = slot_of(heat, key)
    for i in range(min(heat[slot]["written"], COMPANIONS) if slot >= 0 else 0):
        for j in range(min(len(reads), COMPANIONS)):
            if heat[slot]["companions"][i] == entries[reads[j]["row"]]["key"]:
                return True
    return False
