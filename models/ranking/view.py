"""What a ranker is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from models.arrays import Floats, Indices, Records, kernel
from models.ranking import signals
from models.ranking.catalogue import Catalogue
from models.ranking.heat import FADES, Heat, slot_of
from models.ranking.readers import Readers


@dataclass(frozen=True, eq=False)
class View:
    """The window at one moment. The same object is passed until something changes, so work can be kept."""

    now: float
    catalogue: Catalogue
    heat: Heat
    live: Indices  # The rows that may be shown, newest first.
    signals: Floats  # (live, ARTICLE_SIGNALS)


class Shortlist(NamedTuple):
    """User i's candidates are `rows[starts[i]:starts[i + 1]]`, in any order. Of equal scores the first wins."""

    starts: Indices
    rows: Indices
    scores: Floats


class Ranker(Protocol):
    def shortlist(self, view: View, readers: Readers) -> Shortlist:
        """Score live articles for each user. Those that a user has read are dropped afterwards."""


def view_of(catalogue: Catalogue, heat: Heat, now: float) -> View:
    live = catalogue.window[catalogue.entries["live"][catalogue.window]]
    return View(now, catalogue, heat, live, _article_signals(catalogue.entries, live, heat.table, now))


def whole_window(view: View, scores: Floats) -> Shortlist:
    """For a ranker that scores everything: `scores` has shape (users, live)."""
    users, live = scores.shape
    starts = np.arange(users + 1, dtype=np.int32) * np.int32(live)
    return Shortlist(starts, np.tile(view.live, users), scores.astype(np.float32).ravel())


@kernel
def _article_signals(entries: Records, live: Indices, heat: Records, now: float) -> Floats:
    """Also left in each entry, where scoring finds them beside the rest of the article."""
    table = np.zeros((len(live), signals.ARTICLE_SIGNALS), np.float32)
    for i, row in enumerate(live):
        entry, own = entries[row], table[i]
        last_read, slot = entry["published"], slot_of(heat, entry["key"])
        if slot >= 0:
            last_read = heat[slot]["last"]
            own[signals.READERS] = np.log1p(heat[slot]["readers"])
            for j, fade in enumerate(FADES):
                faded = heat[slot]["faded"][j] * np.exp(min(last_read - now, 0) / fade)
                own[signals.READERS_IN_MINUTES + j] = np.log1p(faded)
        own[signals.AGE] = np.log1p(max(now - entry["published"], 0) / 3600)
        own[signals.NEWER_ARTICLES] = np.log1p(i)
        own[signals.SINCE_LAST_READ] = np.log1p(max(now - last_read, 0) / 60)
        own[signals.APPEAL], own[signals.BREADTH] = entry["appeal"], entry["breadth"]
        for j in range(len(own)):
            entry["signals"][j] = own[j]
    return table
