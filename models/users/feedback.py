"""What profiles hold beside their history: preferences, and the stories that were shown."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from models.arrays import Indices, Records
from models.users.facts import FACT, PREFERENCE, SHOWN
from models.users.impressions import SHOWN_FACT
from models.users.preferences import Preferences


class Feedback(NamedTuple):
    """Of a batch of users."""

    preferences: Mapping[int, Preferences]  # By place in the batch, for those who have any.
    shown_starts: Indices | None  # User i has `shown[starts[i]:starts[i + 1]]`. None if nobody has any.
    shown: Records

    def part(self, start: int, stop: int) -> "Feedback":
        if self is NO_FEEDBACK:
            return self
        own = {
            user - start: self.preferences[user] for user in range(start, stop) if user in self.preferences
        }
        starts = None if self.shown_starts is None else self.shown_starts[start : stop + 1]
        return Feedback(own, starts, self.shown)


NO_FEEDBACK = Feedback({}, None, np.zeros(0, SHOWN_FACT))


def feedback_of(facts: Records, starts: Indices, read: Callable[[bytes], Preferences]) -> Feedback:
    """`read` is given each user's facts of the kind PREFERENCE."""
    kinds = facts["kind"].tobytes()
    if PREFERENCE not in kinds and SHOWN not in kinds:
        return NO_FEEDBACK
    chosen, chosen_starts = _of_kind(facts, starts, PREFERENCE)
    text, bounds = chosen.tobytes(), (chosen_starts * FACT.itemsize).tolist()
    users = np.flatnonzero(np.diff(chosen_starts)).tolist()
    preferences = {user: read(text[bounds[user] : bounds[user + 1]]) for user in users}
    shown, shown_starts = _of_kind(facts, starts, SHOWN)
    return Feedback(preferences, shown_starts if len(shown) else None, shown.view(SHOWN_FACT))


def _of_kind(facts: Records, starts: Indices, kind: int) -> tuple[Records, Indices]:
    places = np.flatnonzero(facts["kind"] == kind)
    # Numpy copies opaque rows several times faster than it copies them field by field.
    return facts.view(f"V{FACT.itemsize}")[places], np.searchsorted(places, starts).astype(np.int32)
