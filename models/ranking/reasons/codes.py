"""Reason codes: the strongest true link between a user and an article, packed into one number."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Keys, Records, kernel, leaf
from models.embedding.innr import dot
from models.events.types import SUBJECT_SALIENCE
from models.ranking.affinity import affinity_table, clear_affinity, fill_affinity
from models.ranking.index.entries import ENTITIES, link_at
from models.ranking.index.neighbours import MAX_NEIGHBOURS
from models.ranking.index.popularity import CO_VISITS, HOURLY, decayed_readers, slot_of
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.pinned import first_pins
from models.ranking.portfolio import IN_FUND
from models.ranking.request import Context
from models.ranking.users import HOLDS, READ_ABOUT, UserBatch, UserInterests, interests_of, reads_of

# Codes that name no entity. Any other code is a packed ReasonPath.
LATEST, TRENDING, SIMILAR, CO_READ = -1, -2, -3, -4
PINNED_FOR_ALL, PINNED_FOR_HOLDERS = -5, -6  # From the second is taken the entity of their stock.
SIMILAR_COSINE = 0.6  # The cosine from which an article is said to be close to a user's interests.
TRENDING_READERS = 1.5  # More than one reader in about the last hour.
WEAKEST_PATH = 0.35  # A path weaker than this, such as sharing an index of hundreds, explains nothing.
_BITS = 19
MOST_ENTITIES = 1 << _BITS
READ_ONLY = 7  # In the place of a stance: the user has only read about the entity.
_IN_PASSING = 1 << 3 * _BITS + 3


class ReasonPath(NamedTuple):
    """From an interest of the user's, through an entity, to one in the article. Any two may be the same.

    For a story on a stock in one of their funds, `interest`, `through` and `stance` are the fund's.
    """

    in_passing: bool  # The article mentions its end of the path, but is about something else.
    stance: int
    interest: int
    through: int
    subject: int

    @classmethod
    def unpack(cls, code: int) -> "ReasonPath":
        entities = (code >> _BITS * place & MOST_ENTITIES - 1 for place in (2, 1, 0))
        return cls(bool(code & _IN_PASSING), code >> 3 * _BITS & 7, *entities)


def reason_codes(users: UserBatch, rows: Indices, window: WindowSnapshot) -> Keys:
    """`rows` and the result have shape (users, size)."""
    index = window.index
    articles = index.entries, index.overflow, index.vectors, window.popularity.table, window.now
    return _codes(rows, users.interests, users.vectors, *articles, index.neighbours, affinity_table(index))


def with_pins(codes: Keys, context: Context, rows: Indices) -> Keys:
    """The codes for `rows`, but for those that are pinned for their user."""
    pins = first_pins(context, np.arange(len(rows))[:, None], rows)
    stocks = np.array([pin.stock for pin in context.window.pins])[pins]
    return np.where(pins < 0, codes, np.where(stocks < 0, PINNED_FOR_ALL, PINNED_FOR_HOLDERS - stocks))


@kernel
def _codes(
    feeds: Indices,
    batch: UserInterests,
    user_vectors: Floats,
    entries: Records,
    overflow: Records,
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
            path = _best_path(entries[row], overflow, affinity, neighbours)
            if path >= 0:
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
def _best_path(entry: Records, overflow: Records, affinity: Records, neighbours: Records) -> int:
    """-1 if there is none. An interest itself beats its neighbour, which beats a shared neighbour."""
    best = (WEAKEST_PATH, -1, -1, -1)  # Strength, interest, through and subject.
    passing, about_a_stock = 0, False
    for i in range(ENTITIES):
        about_a_stock |= entry["salience"][i] >= SUBJECT_SALIENCE and entry["entities"][i] == entry["subject"]
    for i in range(entry["links"]):
        subject, salience = link_at(entry, overflow, i)
        own, before = affinity[subject], best[0]
        if about_a_stock and not (neighbours[subject]["is_stock"] or own["topic"] or own["relation"]):
            salience = min(salience, np.float32(SUBJECT_SALIENCE / 2))  # Its industry is only the setting.
        direct = 100.0 * own["relation"] ** 4 * (1 + own["exposure"] / 10 if own["relation"] == HOLDS else 1)
        best = _stronger(best, direct * salience, subject, subject, subject)
        best = _stronger(best, 40.0 * own["topic"] * salience, own["moved"], subject, subject)
        best = _stronger(best, 10.0 * own["closeness"] * salience, own["source"], subject, subject)
        for j in range(MAX_NEIGHBOURS if i < ENTITIES else 0):
            through = neighbours[subject]["entities"][j]
            if through >= 0:
                edge, shared = 5.0 * neighbours[subject]["strength"][j] * salience, affinity[through]
                best = _stronger(best, edge * shared["relation"], through, through, subject)
                best = _stronger(best, edge * shared["closeness"], shared["source"], through, subject)
        if best[0] != before:
            passing = _IN_PASSING if salience < SUBJECT_SALIENCE else 0
    _, interest, through, subject = best
    if interest < 0:
        return -1
    stance = READ_ONLY if affinity[interest]["relation"] == READ_ABOUT else affinity[interest]["stance"]
    if stance == IN_FUND and interest == subject:
        interest = through = affinity[subject]["fund"]
        stance = affinity[interest]["stance"]
    return int(passing | ((stance << _BITS | interest) << _BITS | through) << _BITS | subject)


@leaf
def _stronger(
    best: tuple[float, int, int, int], strength: float, interest: int, through: int, subject: int
) -> tuple[float, int, int, int]:
    return (strength, int(interest), int(through), int(subject)) if strength > best[0] else best


@leaf
def _co_visited(counts: Records, reads: Records, entries: Records) -> bool:
    written = int(counts["co_visit_count"])
    for i in range(min(written, CO_VISITS)):
        for j in range(min(len(reads), CO_VISITS)):
            if counts["co_visits"][i] == entries[reads[j]["row"]]["key"]:
                return True
    return False
