"""The first stage of the default ranker: a hundred or so articles that are worth scoring for a user."""

from typing import NamedTuple

import numpy as np

from models.arrays import Indices, Records, kernel, leaf
from models.ranking.readers import HOLDS
from models.ranking.window.entries import ABOUT, ENTITIES, TAGS
from models.ranking.window.heat import COMPANIONS, slot_of
from models.ranking.window.keytable import row_of
from models.ranking.window.ties import WIDTH

# How many articles each source may add.
CO_READ_CANDIDATES, PER_INTEREST, PER_TIE, PER_REGION = 16, 32, 16, 4
LEADERS = 0.15  # As a share of the budget, which grows with the size of a feed.
MOST_FOR_ONE_STOCK = 12  # Among the leaders, so that a burst of news on one stock leaves room for others.
CO_READS = 6  # So many of the user's last reads lead to what was read beside them.
MANY_HOLDINGS = 32
BUDGET_PER_ITEM = 16

# Scratch space, one to a row of the catalogue.
NOTE = np.dtype([("taken_by", "i8"), ("counted_for", "i8"), ("co_read", "f8")])


class Lists(NamedTuple):
    """The live articles in the order that a new user would be shown them, whole and by subject.

    List k is `rows[starts[k]:starts[k + 1]]`. There is one for each entity, with the articles that name it or
    are tied to it, and after those one for each region of the vector space.
    """

    leaders: Indices
    starts: Indices
    rows: Indices


@kernel
def lists_of(
    entries: Records, ranked: Indices, entities: int, regions: int
) -> tuple[Indices, Indices, Indices]:
    starts = np.zeros(entities + regions + 2, np.int32)
    subjects = np.full((len(ranked), TAGS + 1), -1, np.int32)
    of_stock, crowded = np.zeros(entities + 1, np.int32), np.zeros(len(ranked), np.bool_)
    told = np.full(1024, -1, np.int64)  # Stories seen lately, by their lowest bits.
    for i, row in enumerate(ranked):
        entry = entries[row]
        for j in range(TAGS):
            subjects[i, j] = entry["tags"][j]
        if entry["region"] >= 0:
            subjects[i, TAGS] = entities + entry["region"]
        for subject in subjects[i]:
            starts[subject + 2] += subject >= 0
        stock, story = entry["subject"], entry["story"]
        of_stock[stock] += 1
        crowded[i] = told[story % len(told)] == story or (stock >= 0 and of_stock[stock] > MOST_FOR_ONE_STOCK)
        told[story % len(told)] = story
    # Counted two places up and filled one place up, so that the filling leaves the starts behind.
    starts = np.cumsum(starts).astype(np.int32)
    rows = np.empty(starts[-1], np.int32)
    for i, row in enumerate(ranked):
        for subject in subjects[i]:
            if subject >= 0:
                rows[starts[subject + 1]] = row
                starts[subject + 1] += 1
    return np.concatenate((ranked[~crowded], ranked[crowded])), starts, rows


@leaf
def gather(
    user: int,
    interests: Records,
    region: int,
    lists: Lists,
    entries: Records,
    ties: Records,
    marks: Records,
    notes: Records,
    out: Indices,
    found: int,
) -> int:
    """Add candidates to `out` after the first `found`, and give the new count. `region` is a list, or -1."""
    leaders, starts, rows = lists
    if len(leaders) <= len(out):
        return _take(user, leaders, 0, len(leaders), len(out), notes, out, found)
    found = _take(user, leaders, 0, len(leaders), int(LEADERS * len(out)), notes, out, found)

    if len(interests) > MANY_HOLDINGS and interests[MANY_HOLDINGS]["bond"] == HOLDS:
        found = _take_held(user, leaders, entries, marks, notes, out, found)

    share = 1e-9
    for interest in interests:
        share += interest["traded"] + interest["read"]
    for interest in interests:
        entity, weight = interest["entity"], (interest["traded"] + interest["read"]) / share
        start, end = starts[entity], starts[entity + 1]
        if interest["bond"] == HOLDS:
            about = _first_about(entity, rows, start, end, user, entries, notes)
            found = _take(user, rows, about, end, 1, notes, out, found)
        found = _take(user, rows, start, end, int(PER_INTEREST * weight + 0.7), notes, out, found)
        for j in range(WIDTH):
            tied, quota = ties[entity]["to"][j], int(PER_TIE * weight * ties[entity]["strength"][j] + 0.4)
            if quota:
                found = _take(user, rows, starts[tied], starts[tied + 1], quota, notes, out, found)
    if region >= 0:
        found = _take(user, rows, starts[region], starts[region + 1], PER_REGION, notes, out, found)
    return found


@leaf
def co_read(
    user: int, reads: Records, heat: Records, rows: Records, entries: Records, notes: Records, out: Indices
) -> int:
    """Count what others read beside the user's last reads. What comes up twice starts the candidates."""
    found = 0
    for read in reads[:CO_READS]:
        slot = slot_of(heat, entries[read["row"]]["key"])
        for i in range(min(heat[slot]["written"], COMPANIONS) if slot >= 0 else 0):
            row = row_of(rows, heat[slot]["companions"][i])
            if row < 0:
                continue
            note = notes[row]
            if note["counted_for"] != user:
                note["counted_for"], note["co_read"] = user, 0
            elif note["taken_by"] != user and found < len(out) and entries[row]["live"]:
                note["taken_by"], out[found], found = user, row, found + 1
            note["co_read"] += read["weight"]
    return found


@leaf
def _take(
    user: int, rows: Indices, start: int, end: int, quota: int, notes: Records, out: Indices, found: int
) -> int:
    most = min(found + quota, len(out))
    for i in range(start, end):
        if found >= most:
            break
        note = notes[rows[i]]
        if note["taken_by"] != user:
            note["taken_by"] = user
            out[found], found = rows[i], found + 1
    return found


@leaf
def _take_held(
    user: int, leaders: Indices, entries: Records, marks: Records, notes: Records, out: Indices, found: int
) -> int:
    """The best articles about any holding, for a user who has too many for each to get a turn."""
    most = min(found + MANY_HOLDINGS, len(out))
    for i in range(len(leaders)):
        entry = entries[leaders[i]]
        for j in range(ENTITIES):
            if entry["salience"][j] < ABOUT:
                break
            if marks[entry["entities"][j]]["bond"] == HOLDS:
                found = _take(user, leaders, i, i + 1, 1, notes, out, found)
        if found >= most:
            break
    return found


@leaf
def _first_about(
    entity: int, rows: Indices, start: int, end: int, user: int, entries: Records, notes: Records
) -> int:
    """The place of the best untaken article that is about the entity itself, or `end`."""
    for i in range(start, end):
        if notes[rows[i]]["taken_by"] != user:
            entry = entries[rows[i]]
            for j in range(ENTITIES):
                if entry["entities"][j] == entity and entry["salience"][j] >= ABOUT:
                    return i
    return end
