"""Filling a gap in the archive from the input topics, which are often kept longer than `activity`."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from batch.archive.archive import DAY, Archive
from batch.archive.tables import ACTIVITY_TABLES
from models.events.kinds import KIND_OF
from models.events.types import Activity

# Without the symbol: the settings or the master may spell it otherwise now than when the row was archived.
EVENT_KEY = pl.struct("user_id", "id", day=pl.col("at") // DAY).hash()


def unarchived(archive: Archive, lots: Iterable[Sequence[Activity]]) -> Iterator[list[Activity]]:
    """Of each lot, which is of one kind, the events that the archive lacked when this began."""
    known = {
        name: archive.select(table, EVENT_KEY).sort().to_numpy() for name, table in ACTIVITY_TABLES.items()
    }
    for events in filter(None, lots):
        name = KIND_OF[type(events[0])].name
        keys = ACTIVITY_TABLES[name].frame(events).select(EVENT_KEY).to_series().to_numpy()
        missing = known[name].searchsorted(keys, "left") == known[name].searchsorted(keys, "right")
        yield [events[row] for row in np.flatnonzero(missing).tolist()]
