"""The rule that news on each holding has a place in the feed."""

import numpy as np

from models.arrays import Floats, Indices, Records, kernel
from models.events.types import SUBJECT_SALIENCE
from models.ranking.index.entries import link_at
from models.ranking.request import Candidates, Context
from models.ranking.rules.selection import DEMOTED, DROPPED, PROMOTED, Selection, first_highest
from models.ranking.users import HOLDS, UserInterests, interests_of


class HoldingsCoverageRule:
    """Promotes the best article about each holding, for up to three quarters of the feed."""

    explanation = "It gave way to make room for news on another holding."

    def apply(self, context: Context, selection: Selection) -> None:
        index, places = context.window.index, context.size - context.size // 4
        numbers = index.scratch("holding_numbers", len(index.neighbours), np.int32)
        _promote(
            context.users.interests,
            selection.candidates,
            index.entries,
            index.overflow,
            numbers,
            places,
            selection.priorities,
        )


@kernel
def _promote(
    batch: UserInterests,
    candidates: Candidates,
    entries: Records,
    overflow: Records,
    numbers: Indices,
    places: int,
    priorities: Floats,
) -> None:
    """`numbers` numbers one user's holdings from 1, by entity."""
    for user in range(len(batch.totals)):
        interests, held = interests_of(batch, user), 0
        while held < len(interests) and interests[held]["relation"] == HOLDS:
            numbers[interests[held]["entity"]], held = held + 1, held + 1
        if not held:
            continue
        # For each holding, its best candidate that no rule has demoted, and that candidate's priority.
        best, highest = np.full(held, -1, np.int32), np.full(held, DEMOTED, np.float32)
        for i in range(candidates.starts[user], candidates.starts[user + 1]):
            entry = entries[candidates.rows[i]]
            for j in range(entry["links"]):
                entity, salience = link_at(entry, overflow, j)
                if salience < SUBJECT_SALIENCE:
                    break
                nth = numbers[entity] - 1
                if nth >= 0 and priorities[i] > highest[nth]:
                    best[nth], highest[nth] = i, priorities[i]
        for _ in range(min(places, held)):
            nth = first_highest(highest)
            if highest[nth] > DEMOTED:
                priorities[best[nth]], highest[nth] = highest[nth] + PROMOTED, DROPPED
        for interest in interests[:held]:
            numbers[interest["entity"]] = 0
