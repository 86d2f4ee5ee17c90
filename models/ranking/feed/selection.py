"""From scored candidates to a feed: nothing read, one article to a story, a mix of stocks, every holding."""

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.ranking.readers import HOLDS, Tastes
from models.ranking.view import Shortlist
from models.ranking.window.entries import ABOUT, ENTITIES

GONE, CROWDED, OWED = np.float32(-1e30), np.float32(-1e4), np.float32(1e3)


@kernel
def select(
    shortlist: Shortlist, tastes: Tastes, entries: Records, entities: int, size: int, rules: bool
) -> tuple[Indices, Floats]:
    """Rows and scores, best first: shapes (users, size), padded with -1.

    Without `rules` it only leaves out what was read, which is how the simple rankers are defined.
    """
    users = len(tastes.users)
    feeds, scores = np.full((users, size), -1, np.int32), np.zeros((users, size), np.float32)
    holder, reader = np.full(entities, -1, np.int32), np.full(len(entries), -1, np.int32)
    for user in range(users):
        own = slice(shortlist.starts[user], shortlist.starts[user + 1])
        rows, standing = shortlist.rows[own], shortlist.scores[own].copy()
        reads = tastes.reads[tastes.read_starts[user] : tastes.read_starts[user + 1]]
        for read in reads:
            reader[read["row"]] = user
        stories, subjects = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32)
        for i, row in enumerate(rows):
            stories[i] = entries[row]["story"] if rules else row
            subjects[i] = entries[row]["subject"] if rules else -1
            if reader[row] == user:
                standing[i] = GONE
        if rules:
            for read in reads:
                if entries[read["row"]]["live"]:
                    _lower(standing, stories, entries[read["row"]]["story"], CROWDED + CROWDED)
            interests = tastes.interests[tastes.interest_starts[user] : tastes.interest_starts[user + 1]]
            _favour_holdings(standing, rows, entries, interests, holder, size - size // 4)
        picks = _pick(standing, stories, subjects, size)
        _by_score(picks, rows, shortlist.scores[own], feeds[user], scores[user])
    return feeds, scores


@kernel
def _pick(standing: Floats, stories: Records, subjects: Indices, size: int) -> Indices:
    """A stock that has filled its share of the feed gets more only when there is nothing else."""
    picks = np.empty(min(size, len(standing)), np.int32)
    for slot in range(len(picks)):
        best = picks[slot] = _best(standing)
        if standing[best] <= GONE:
            return picks[:slot]
        _lower(standing, stories, stories[best], GONE)
        on_stock = 0
        for earlier in picks[: slot + 1]:
            on_stock += subjects[earlier] == subjects[best]
        if subjects[best] >= 0 and on_stock == max(1, size * 6 // 10):
            _lower(standing, subjects, subjects[best], CROWDED)
    return picks


@kernel
def _favour_holdings(
    standing: Floats, rows: Indices, entries: Records, interests: Records, best_of: Indices, places: int
) -> None:
    """Lift the best article about each holding above the rest, for so many places at most.

    `best_of` is scratch space, one to an entity, and is left at -1.
    """
    held, none_yet = 0, len(rows)
    while held < len(interests) and interests[held]["bond"] == HOLDS:
        best_of[interests[held]["entity"]], held = none_yet, held + 1
    for i in range(len(rows) if held else 0):
        entry = entries[rows[i]]
        for j in range(ENTITIES):
            if entry["salience"][j] < ABOUT:
                break
            best = best_of[entry["entities"][j]]
            if best >= 0 and standing[i] > (CROWDED if best == none_yet else standing[best]):
                best_of[entry["entities"][j]] = i
    owed = np.full(held, GONE, np.float32)
    for nth in range(held):
        if best_of[interests[nth]["entity"]] != none_yet:
            owed[nth] = standing[best_of[interests[nth]["entity"]]]
    for _ in range(min(places, held)):
        nth = _best(owed)
        if owed[nth] > GONE:
            standing[best_of[interests[nth]["entity"]]], owed[nth] = owed[nth] + OWED, GONE
    for nth in range(held):
        best_of[interests[nth]["entity"]] = -1


@leaf
def _by_score(picks: Indices, rows: Indices, scores: Floats, feed: Indices, feed_scores: Floats) -> None:
    for count, pick in enumerate(picks):
        place = count
        while place > 0 and feed_scores[place - 1] < scores[pick]:
            feed[place], feed_scores[place], place = feed[place - 1], feed_scores[place - 1], place - 1
        feed[place], feed_scores[place] = rows[pick], scores[pick]


@leaf
def _lower(standing: Floats, groups: Records, group: int, by: np.float32) -> None:
    for i in range(len(standing)):
        standing[i] += by if groups[i] == group else np.float32(0)


@leaf
def _best(standing: Floats) -> int:
    best, most = 0, standing[0]
    for i in range(1, len(standing)):
        if standing[i] > most:
            best, most = i, standing[i]
    return best
