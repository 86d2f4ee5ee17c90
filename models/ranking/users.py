"""A batch of users as the pipeline sees them: their profiles joined with the article index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, inlined, kernel, leaf
from models.embedding.innr import innr_vectors
from models.embedding.whole_graph import unit
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.entries import ENTITIES
from models.ranking.index.key_table import row_of
from models.users.history import Histories

RECENT_READS = 30  # Older reads only keep an article out of the feed.
MOST_INTERESTS = 200
VECTOR_INTERESTS = 24  # Strategy 3 is quadratic, so it is given only the strongest.
# An interest falls by e in so many seconds, counted back from the user's last event. A holding does not.
TRADE_DECAY, READ_DECAY = 30 * 86400.0, 14 * 86400.0

READ_ABOUT, FOLLOWS, HOLDS = 1, 2, 3  # A user's relation to an entity, weakest first.
INTEREST = np.dtype(
    [
        ("entity", "i4"),
        ("relation", "i4"),  # READ_ABOUT, FOLLOWS or HOLDS
        ("traded", "f4"),
        ("read", "f4"),
        ("untrained", "f4"),  # The part of those two that came after the model was trained.
    ]
)
READ = np.dtype([("row", "i4"), ("weight", "f4")])
USER_TOTALS = np.dtype([("reads", "i4"), ("trades", "i4"), ("last", "f8"), ("untrained", "f8")])


class UserInterests(NamedTuple):
    """User i has `interests[interest_starts[i]:interest_starts[i + 1]]`, and likewise their reads."""

    totals: Records  # (users,) of USER_TOTALS
    interest_starts: Indices
    interests: Records  # Holdings first, then the strongest.
    read_starts: Indices
    reads: Records  # Rows of the index, newest first.


@inlined
def interests_of(batch: UserInterests, user: int) -> Records:
    return batch.interests[batch.interest_starts[user] : batch.interest_starts[user + 1]]


@inlined
def reads_of(batch: UserInterests, user: int) -> Records:
    return batch.reads[batch.read_starts[user] : batch.read_starts[user + 1]]


@dataclass(frozen=True)
class UserBatch:
    """It refers to rows of the article index, so it is valid only until articles are next added."""

    user_ids: Sequence[str]
    interests: UserInterests
    vectors: Floats  # (users, dim): unit length, or zeros.
    learned: Indices  # Each user's row among the learned vectors, or -1.

    def __len__(self) -> int:
        return len(self.user_ids)

    def part(self, start: int, stop: int) -> "UserBatch":
        """The users from `start` up to `stop`, sharing this batch's arrays."""
        totals, interest_starts, interests, read_starts, reads = self.interests
        own, bounds = slice(start, stop), slice(start, stop + 1)
        sliced = UserInterests(totals[own], interest_starts[bounds], interests, read_starts[bounds], reads)
        return UserBatch(self.user_ids[own], sliced, self.vectors[own], self.learned[own])

    @cached_property
    def held(self) -> Indices:
        """Everyone's holdings, as entities. User i's start at `held_starts[i]`."""
        interests = self.interests.interests
        return np.ascontiguousarray(interests["entity"][interests["relation"] == HOLDS])

    @cached_property
    def held_starts(self) -> Indices:
        places = np.flatnonzero(self.interests.interests["relation"] == HOLDS)
        return np.searchsorted(places, self.interests.interest_starts).astype(np.int32)


def user_batch(
    user_ids: Sequence[str], histories: Histories, learned: Indices, index: ArticleIndex
) -> UserBatch:
    space, settings = index.space, index.settings
    known = learned >= 0
    trained_until = np.where(known, space.until[0], -np.inf)
    batch = UserInterests(
        *_interests(
            histories, trained_until, index.entity_of_symbol, index.rows, index.entries, len(space.entities)
        )
    )
    vectors = innr_vectors(space.entities, *_untrained(batch), settings.strategy, settings.trim)
    if known.any():
        # What they did since training counts at once, in proportion to how much it is.
        rows = learned[known]
        since = batch.totals["untrained"][known, None].astype(np.float32)
        vectors[known] = unit(since * vectors[known] + space.user_activity[rows, None] * space.users[rows])
    return UserBatch(user_ids, batch, vectors, learned)


@kernel
def unindexed_reads(histories: Histories, rows: Records) -> list[int]:
    """The keys of recently read articles that the index lacks."""
    keys = []
    for user in range(len(histories.reading_starts) - 1):
        start, end = histories.reading_starts[user], histories.reading_starts[user + 1]
        for i in range(start, min(end, start + RECENT_READS)):
            if row_of(rows, histories.readings[i]["key"]) < 0:
                keys.append(histories.readings[i]["key"])
    return keys


@kernel
def _interests(
    histories: Histories,
    trained_until: Records,
    stocks: Records,
    rows: Records,
    entries: Records,
    entities: int,
) -> tuple[Records, Indices, Records, Indices, Records]:
    users = np.zeros(len(trained_until), USER_TOTALS)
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
                decay = 1.0 if position["held"] else np.exp((position["last"] - user["last"]) / TRADE_DECAY)
                weight, untrained = (
                    np.log2(1 + position["trades"]) * decay,
                    position["last"] > trained_until[i],
                )
                _start_interest(interests[found], entity, HOLDS if position["held"] else FOLLOWS)
                interests[found]["traded"], interests[found]["untrained"] = weight, weight * untrained
                user["untrained"] += untrained
                place_of[entity], found = found, found + 1

        for nth, reading in enumerate(readings):
            row = row_of(rows, reading["key"])
            if row < 0:
                continue
            weight = np.exp((reading["last"] - user["last"]) / READ_DECAY) if nth < RECENT_READS else 0.0
            reads[read]["row"], reads[read]["weight"], read = row, weight, read + 1
            untrained, entry = reading["last"] > trained_until[i], entries[row]
            for j in range(ENTITIES if nth < RECENT_READS else 0):
                entity = entry["entities"][j]
                if entity < 0:
                    break
                if not (
                    first <= place_of[entity] < found and interests[place_of[entity]]["entity"] == entity
                ):
                    _start_interest(interests[found], entity, READ_ABOUT)
                    place_of[entity], found = found, found + 1
                interests[place_of[entity]]["read"] += weight * entry["salience"][j]
                interests[place_of[entity]]["untrained"] += weight * entry["salience"][j] * untrained
                user["untrained"] += untrained and j == 0

        found = first + _strongest_first(interests[first:found])
        interest_starts[i + 1], read_starts[i + 1] = found, read
    return users, interest_starts, interests[:found], read_starts, reads[:read]


@leaf
def _start_interest(interest: Records, entity: int, relation: int) -> None:
    interest["entity"], interest["relation"] = entity, relation
    interest["traded"] = interest["read"] = interest["untrained"] = 0


@kernel
def _strongest_first(interests: Records) -> int:
    """Sort in place, and say how many to keep: every holding, and the strongest of the rest."""
    order, held = np.empty(len(interests)), 0
    for i, interest in enumerate(interests):
        held += interest["relation"] == HOLDS
        order[i] = -(interest["traded"] + interest["read"] + 1e6 * (interest["relation"] == HOLDS))
    interests[:] = interests[np.argsort(order)]
    return min(len(interests), max(held, MOST_INTERESTS))


@kernel
def _untrained(batch: UserInterests) -> tuple[Indices, Indices, Floats]:
    """Each user's strongest entities since training, laid out for INNR."""
    starts = np.zeros_like(batch.interest_starts)
    entities, weights = np.empty(len(batch.interests), np.int32), np.empty(len(batch.interests), np.float32)
    found = 0
    for user in range(len(batch.totals)):
        for i in range(batch.interest_starts[user], batch.interest_starts[user + 1]):
            interest = batch.interests[i]
            if interest["untrained"] > 0 and found - starts[user] < VECTOR_INTERESTS:
                entities[found], weights[found], found = interest["entity"], interest["untrained"], found + 1
        starts[user + 1] = found
    return starts, entities, weights
