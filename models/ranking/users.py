"""A batch of users as the pipeline sees them: their profiles joined with the article index."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices, Records, inlined, kernel, leaf
from models.embedding.innr import innr_vectors
from models.embedding.whole_graph import unit
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.entries import ENTITIES
from models.ranking.index.key_table import row_of
from models.ranking.portfolio import FORMERLY_TRADED, IN_FUND, SecurityTables, stakes_of
from models.users.feedback import Feedback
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
        ("stance", "i4"),  # These three are as in portfolio.STAKE.
        ("fund", "i4"),
        ("exposure", "f4"),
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
    interests: Records  # Holdings first, from the largest, and then the strongest.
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
    feedback: Feedback

    def __len__(self) -> int:
        return len(self.user_ids)

    def part(self, start: int, stop: int) -> "UserBatch":
        """The users from `start` up to `stop`, sharing this batch's arrays."""
        totals, interest_starts, interests, read_starts, reads = self.interests
        own, bounds = slice(start, stop), slice(start, stop + 1)
        sliced = UserInterests(totals[own], interest_starts[bounds], interests, read_starts[bounds], reads)
        feedback = self.feedback.part(start, stop)
        return UserBatch(self.user_ids[own], sliced, self.vectors[own], self.learned[own], feedback)

    def exposures(self, stocks: Indices) -> Floats:
        """Each user's largest exposure to any of the stocks: 0 if they only watch one, and NaN if neither."""
        _, starts, interests, _, _ = self.interests
        places = np.flatnonzero(
            np.isin(interests["entity"], stocks) & (interests["stance"] > FORMERLY_TRADED)
        )
        exposures = np.full(len(self), np.nan, np.float32)
        np.fmax.at(exposures, np.searchsorted(starts, places, "right") - 1, interests["exposure"][places])
        return exposures


def user_batch(
    user_ids: Sequence[str],
    histories: Histories,
    feedback: Feedback,
    learned: Indices,
    index: ArticleIndex,
    securities: SecurityTables,
) -> UserBatch:
    space, settings = index.space, index.settings
    known = learned >= 0
    trained_until = np.where(known, space.until[0], -np.inf)
    stakes = stakes_of(histories, securities)
    batch = UserInterests(
        *_interests(histories, *stakes, trained_until, index.rows, index.entries, len(space.entities))
    )
    vectors = innr_vectors(space.entities, *_untrained(batch), settings.strategy, settings.trim)
    if known.any():
        # What they did since training counts at once, in proportion to how much it is.
        rows = learned[known]
        since = batch.totals["untrained"][known, None].astype(np.float32)
        vectors[known] = unit(since * vectors[known] + space.user_activity[rows, None] * space.users[rows])
    return UserBatch(user_ids, batch, vectors, learned, feedback)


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
    stake_starts: Indices,
    stakes: Records,
    trained_until: Records,
    rows: Records,
    entries: Records,
    entities: int,
) -> tuple[Records, Indices, Records, Indices, Records]:
    users = np.zeros(len(trained_until), USER_TOTALS)
    interest_starts, read_starts = np.zeros(len(users) + 1, np.int32), np.zeros(len(users) + 1, np.int32)
    room = len(stakes) + ENTITIES * min(len(histories.readings), RECENT_READS * len(users))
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
        for stake in stakes[stake_starts[i] : stake_starts[i + 1]]:
            interest, untrained = interests[found], stake["last"] > trained_until[i]
            _start_interest(interest, stake["entity"], HOLDS if stake["stance"] >= IN_FUND else FOLLOWS)
            interest["stance"], interest["fund"] = stake["stance"], stake["fund"]
            interest["exposure"] = stake["exposure"]
            if stake["stance"] == IN_FUND:
                weight = stake["exposure"]
            elif stake["stance"] > IN_FUND:
                weight = np.log2(1 + stake["trades"]) * size_weight(stake["exposure"])
            else:
                weight = np.log2(1 + stake["trades"]) * np.exp((stake["last"] - user["last"]) / TRADE_DECAY)
            interest["traded"], interest["untrained"] = weight, weight * untrained
            user["untrained"] += untrained and stake["trades"] > 0
            place_of[stake["entity"]], found = found, found + 1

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
def size_weight(exposure: float) -> float:
    """Far gentler than the exposure itself: a small position still shows what the user cares about."""
    return float(max(np.sqrt(np.sqrt(exposure)), 0.2))


@leaf
def _start_interest(interest: Records, entity: int, relation: int) -> None:
    interest["entity"], interest["relation"] = entity, relation
    interest["stance"], interest["fund"] = FORMERLY_TRADED, -1
    interest["exposure"] = interest["traded"] = interest["read"] = interest["untrained"] = 0


@kernel
def _strongest_first(interests: Records) -> int:
    """Sort in place, and say how many to keep: every holding, and the strongest of the rest."""
    order, held = np.empty(len(interests)), 0
    for i, interest in enumerate(interests):
        held += interest["relation"] == HOLDS
        order[i] = -(interest["traded"] + interest["read"] + 1e6 * interest["exposure"])
        order[i] -= 1e9 * (interest["relation"] == HOLDS)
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
