"""Relevance to a stock."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from models.arrays import Flags, Floats, Indices, Records, kernel
from models.events.types import SUBJECT_SALIENCE
from models.ranking.index.entries import link_at
from models.ranking.index.snapshot import WindowSnapshot


@dataclass(frozen=True)
class AboutStock:
    """1 for the articles that have it as a subject."""

    symbol: str

    def __call__(self, window: WindowSnapshot) -> Floats:
        return (saliences(window, [f"stock:{self.symbol}"]) >= SUBJECT_SALIENCE).astype(np.float32)


def saliences(window: WindowSnapshot, entities: Collection[str]) -> Floats:
    """For each live article, the highest salience that any of the entities has in it."""
    index = window.index
    wanted = np.zeros(len(index.graph.ids), bool)
    wanted[[index.graph.index[entity] for entity in entities if entity in index.graph.index]] = True
    return _saliences(index.entries, index.overflow, window.live, wanted)


@kernel
def _saliences(entries: Records, overflow: Records, live: Indices, wanted: Flags) -> Floats:
    highest = np.zeros(len(live), np.float32)
    for place, row in enumerate(live):
        for nth in range(entries[row]["links"]):
            entity, salience = link_at(entries[row], overflow, nth)
            if wanted[entity]:
                highest[place] = max(highest[place], salience)
    return highest
