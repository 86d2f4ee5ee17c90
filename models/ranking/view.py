"""What a ranker is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.ranking.default import signals
from models.ranking.readers import Readers
from models.ranking.window.catalogue import Catalogue
from models.ranking.window.heat import FADES, Heat, slot_of


@dataclass(frozen=True, eq=False)
class View:
    """The window at one moment. The same object is passed until something changes, so work can be kept."""

    now: float
    catalogue: Catalogue
    heat: Heat
    live: Indices  # The rows that may be shown, newest first.
    signals: Floats  # (live, ARTICLE_SIGNALS)


class Shortlist(NamedTuple):
    """User i's candidates are `rows[starts[i]:starts[i + 1]]`. Of equal scores the first wins."""

    starts: Indices
    rows: Indices
    scores: Floats


class Ranker(Protocol):
    def shortlist(self, view: View, readers: Readers) -> Shortlist:
        """Score live articles for each user. Those that a user has read are dropped afterwards."""


def view_of(catalogue: Catalogue, heat: Heat, now: float) -> View:
    live = catalogue.window[catalogue.entries["live"][catalogue.window]]
    table = _measures(catalogue.entries, live, heat.table, now)
    np.log1p(table, out=table)  # Here, because numpy's logarithm is vectorised and numba's is not.
    _complete(table, catalogue.entries, live)
    return View(now, catalogue, heat, live, table)


def whole_window(view: View, scores: Floats) -> Shortlist:
    """For a ranker that scores everything: `scores` has shape (users, live)."""
    users, live = scores.shape
    starts = np.arange(users + 1, dtype=np.int32) * np.int32(live)
    return Shortlist(starts, np.tile(view.live, users), scores.astype(np.float32).ravel())


@kernel
def _measures(entries: Records, live: Indices, heat: Records, now: float) -> Floats:
    """The article signals that change with time, before their logarithms are taken."""
    table = np.zeros((len(live), signals.ARTICLE_SIGNALS), np.float32)
    for i, row in enumerate(live):
        published, slot = entries[row]["published"], slot_of(heat, entries[row]["key"])
        quiet = max(now - (heat[slot]["last"] if slot >= 0 else published), 0)
        table[i, signals.AGE], table[i, signals.NEWER_ARTICLES] = max(now - published, 0) / 3600, i
        table[i, signals.SINCE_LAST_READ] = quiet / 60
        if slot >= 0:
            table[i, signals.READERS] = heat[slot]["readers"]
            for j, fade in enumerate(FADES):
                if quiet < 30 * fade:
                    table[i, signals.READERS_IN_MINUTES + j] = heat[slot]["faded"][j] * np.exp(-quiet / fade)
    return table


@leaf
def _complete(table: Floats, entries: Records, live: Indices) -> None:
    """Add the fixed signals, and leave a copy in each entry, where scoring has the rest of the article."""
    for i, row in enumerate(live):
        entry = entries[row]
        table[i, signals.APPEAL], table[i, signals.BREADTH] = entry["appeal"], entry["breadth"]
        for j in range(signals.ARTICLE_SIGNALS):
            entry["signals"][j] = table[i, j]
