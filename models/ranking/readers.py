"""A batch of users as the rankers see them: their profiles joined with the articles and one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.embedding.innr import innr_vectors
from models.embedding.space import Space
from models.embedding.whole_graph import unit
from models.ranking.settings import FeedSettings
from models.ranking.window.catalogue import Catalogue
from models.ranking.window.entries import ENTITIES
from models.ranking.window.keytable import row_of
from models.users.history import Histories

RECENT_READS = 30  # Older reads only keep an article out of the feed.
MOST_INTERESTS = 200
VECTOR_INTERESTS = 24  # Strategy 3 is quadratic, so it is given only the strongest.
# An interest falls by e in so many seconds, counted back from the user's last event. A holding does not.
TRADE_FADE, READ_FADE = 30 * 86400.0, 14 * 86400.0

READ_ABOUT, FOLLOWS, HOLDS = 1, 2, 3
INTEREST = np.dtype(
    [
        ("entity", "i4"),
        ("bond", "i4"),  # READ_ABOUT, FOLLOWS or HOLDS
        ("traded", "f4"),
        ("read", "f4"),
        ("untrained", "f4"),  # The part of the two that the user's learned vector knows nothing of.
    ]
)
READ = np.dtype([("row", "i4"), ("weight", "f4")])
USER = np.dtype([("reads", "i4"), ("trades", "i4"), ("last", "f8"), ("untrained", "f8")])


class Tastes(NamedTuple):
    """User i has `interests[interest_starts[i]:interest_starts[i + 1]]`, and likewise their reads."""

    users: Records
    interest_starts: Indices
    interests: Records  # Holdings first, then the strongest.
    read_starts: Indices
    reads: Records  # Rows of the catalogue, newest first.


@dataclass(frozen=True)
class Readers:
    """Good until the catalogue next changes."""

    user_ids: Sequence[str]
    histories: Histories
    tastes: Tastes
    vectors: Floats  # (users, dim): unit length, or zeros.
    learned: Indices  # Each user's row among the learned vectors, or -1.

    @cached_property
    def held(self) -> Indices:
        """Everyone's holdings, as entities. User i's start at `held_starts[i]`."""
        interests = self.tastes.interests
        return np.ascontiguousarray(interests["entity"][interests["bond"] == HOLDS])

    @cached_property
    def held_starts(self) -> Indices:
        places = np.flatnonzero(self.tastes.interests["bond"] == HOLDS)
        return np.searchsorted(places, self.tastes.interest_starts).astype(np.int32)


def readers_of(
    user_ids: Sequence[str],
    histories: Histories,
    learned: Indices,
    catalogue: Catalogue,
    stocks: Records,
    space: Space,
    settings: FeedSettings,
) -> Readers:
    """`stocks` is a key table from symbols to entities."""
    known = learned >= 0
    trained_until = np.where(known, space.until[0], -np.inf)
    tastes = Tastes(
        *_tastes(histories, trained_until, stocks, catalogue.rows, catalogue.entries, len(space.entities))
    )
    vectors = innr_vectors(space.entities, *_untrained(tastes), settings.strategy, settings.trim)
    if known.any():
        # What they did since training counts at once, in proportion to how much it is.
        rows = learned[known]
        since = tastes.users["untrained"][known, None].astype(np.float32)
        vectors[known] = unit(since * vectors[known] + space.user_activity[rows, None] * space.users[rows])
    return Readers(user_ids, histories, tastes, vectors, learned)


@kernel
def unjoined(histories: Histories, rows: Records) -> list[int]:
    """The keys of recently read articles that the catalogue lacks."""
    keys = []
    for user in range(len(histories.reading_starts) - 1):
        start, end = histories.reading_starts[user], histories.reading_starts[user + 1]
        for i in range(start, min(end, start + RECENT_READS)):
            if row_of(rows, histories.readings[i]["key"]) < 0:
                keys.append(histories.readings[i]["key"])
    return keys


@kernel
def _tastes(
    histories: Histories,
    trained_until: Records,
    stocks: Records,
    rows: Records,
    entries: Records,
    entities: int,
) -> tuple[Records, Indices, Records, Indices, Records]:
    users = np.zeros(len(trained_until), USER)
    interest_starts, read_starts = np.zeros(len(users) + 1, np.int32), np.zeros(len(users) + 1, np.int32)
    room = len(histories.positions) + ENTITIES * min(len(histories.readings), RECENT_READS * len(users))
    interests, reads = np.empty(room, INTEREST), np.empty(len(histories.readings), READ)
    place_of = np.zeros(entities, np.int32)  # In `interests`; stale unless the entity is found there.
    found = read = 0
    for i, user in enumerate(users):
        positions = histories.positions[histories.position_starts[i] : histories.position_starts[i + 1]]
        readings = histories.readings[histories.reading_starts[i] : histories.reading_starts[i + 1]]
        user["reads"], user["last"] = len(readings), readings[0]["last"] if len(readings) else 0.0
        for position in positions:
            user["trades"] += position["trades"]
            user["last"] = max(user["last"], position["last"])

        first = found
        for position in positions:
            entity = row_of(stocks, position["key"])
            if entity >= 0:
                fade = 1.0 if position["held"] else np.exp((position["last"] - user["last"]) / TRADE_FADE)
                weight, untrained = (
                    np.log2(1 + position["trades"]) * fade,
                    position["last"] > trained_until[i],
                )
                _begin(interests[found], entity, HOLDS if position["held"] else FOLLOWS)
                interests[found]["traded"], interests[found]["untrained"] = weight, weight * untrained
                user["untrained"] += untrained
                place_of[entity], found = found, found + 1

        for nth, reading in enumerate(readings):
            row = row_of(rows, reading["key"])
            if row < 0:
                continue
            weight = np.exp((reading["last"] - user["last"]) / READ_FADE) if nth < RECENT_READS else 0.0
            reads[read]["row"], reads[read]["weight"], read = row, weight, read + 1
            untrained, entry = reading["last"] > trained_until[i], entries[row]
            for j in range(ENTITIES if nth < RECENT_READS else 0):
                entity = entry["entities"][j]
                if entity < 0:
                    break
                if not (
                    first <= place_of[entity] < found and interests[place_of[entity]]["entity"] == entity
                ):
                    _begin(interests[found], entity, READ_ABOUT)
                    place_of[entity], found = found, found + 1
                interests[place_of[entity]]["read"] += weight * entry["salience"][j]
                interests[place_of[entity]]["untrained"] += weight * entry["salience"][j] * untrained
                user["untrained"] += untrained and j == 0

        found = first + _strongest_first(interests[first:found])
        interest_starts[i + 1], read_starts[i + 1] = found, read
    return users, interest_starts, interests[:found], read_starts, reads[:read]


@leaf
def _begin(interest: Records, entity: int, bond: int) -> None:
    interest["entity"], interest["bond"] = entity, bond
    interest["traded"] = interest["read"] = interest["untrained"] = 0


@kernel
def _strongest_first(interests: Records) -> int:
    """Sort in place, and say how many to keep: every holding, and the strongest of the rest."""
    order, held = np.empty(len(interests)), 0
    for i, interest in enumerate(interests):
        held += interest["bond"] == HOLDS
        order[i] = -(interest["traded"] + interest["read"] + 1e6 * (interest["bond"] == HOLDS))
    interests[:] = interests[np.argsort(order)]
    return min(len(interests), max(held, MOST_INTERESTS))


@kernel
def _untrained(tastes: Tastes) -> tuple[Indices, Indices, Floats]:
    """Each user's strongest entities since training, laid out for INNR."""
    starts = np.zeros_like(tastes.interest_starts)
    entities, weights = np.empty(len(tastes.interests), np.int32), np.empty(len(tastes.interests), np.float32)
    found = 0
    for user in range(len(tastes.users)):
        for i in range(tastes.interest_starts[user], tastes.interest_starts[user + 1]):
            interest = tastes.interests[i]
            if interest["untrained"] > 0 and found - starts[user] < VECTOR_INTERESTS:
                entities[found], weights[found], found = interest["entity"], interest["untrained"], found + 1
        starts[user + 1] = found
    return starts, entities, weights
