"""Features of an article alone, which are the same for every user."""

import numpy as np

from models.arrays import Floats, Indices, Records, leaf
from models.ranking.index.popularity import DECAY_SECONDS, decayed_readers, slot_of
from models.ranking.index.snapshot import WindowSnapshot


class RecencyFeatures:
    priors = (
        ("age", -0.5),  # log(1 + hours)
        ("newer_articles", -0.15),  # log(1 + how many)
    )

    def compute(self, window: WindowSnapshot, out: Floats) -> None:
        out[0] = np.maximum(window.now - window.index.entries["published"][window.live], 0) / 3600
        out[1] = np.arange(len(window.live))
        np.log1p(out, out=out)


class PopularityFeatures:
    priors = (
        ("readers_in_minutes", 0.1),  # log(1 + readers), at each of the three rates of decay
        ("readers_in_hour", 0.2),
        ("readers_in_day", 0.05),
        ("readers", 0.0),  # log(1 + readers), undecayed
        ("since_last_read", 0.0),  # log(1 + minutes), from publication if nobody has read it
    )

    def compute(self, window: WindowSnapshot, out: Floats) -> None:
        _count_readers(window.index.entries, window.live, window.popularity.table, window.now, out)
        np.log1p(out, out=out)  # numpy's logarithm is vectorised, and numba's is not.


class ContentFeatures:
    priors = (
        ("term_click_prior", 0.0),  # How often headlines with its words were read
        ("entity_count", 0.0),  # log(1 + entities)
    )

    def compute(self, window: WindowSnapshot, out: Floats) -> None:
        entries = window.index.entries
        out[0], out[1] = entries["click_prior"][window.live], entries["log_entity_count"][window.live]


class ImportanceFeatures:
    # The prior keeps a takeover above trivia that is some hours newer.
    priors = (("importance", 2.5),)  # From 0 to 1

    def compute(self, window: WindowSnapshot, out: Floats) -> None:
        out[0] = window.index.entries["importance"][window.live]


@leaf
def _count_readers(entries: Records, live: Indices, popularity: Records, now: float, out: Floats) -> None:
    for i, row in enumerate(live):
        slot = slot_of(popularity, entries[row]["key"])
        for nth in range(len(DECAY_SECONDS)):
            out[nth, i] = decayed_readers(popularity[slot], nth, now) if slot >= 0 else 0
        out[3, i] = popularity[slot]["readers"] if slot >= 0 else 0
        out[4, i] = max(now - (popularity[slot]["last"] if slot >= 0 else entries[row]["published"]), 0) / 60
