"""The archive's events for training, in memory that does not grow with its history.

An archive within the limits is read whole. Of a larger one, a sample of users is read, and what each traded
before the training period is folded into their positions.
"""

import logging
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from math import inf, nextafter
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from batch.archive.archive import DAY, Archive, near_clicks
from batch.archive.tables import ACTIVITY_TABLES, CLICKS, IMPRESSIONS, POSITIONS, TRADES
from batch.settings import BatchSettings
from batch.training.user_sample import NEWEST_KEPT, SNAPSHOTS_READ, in_lots, sample_users
from models.events.files import Events
from models.events.keys import key_of
from models.events.types import Rule
from models.users.controls import Controls
from models.users.folding import PositionFolder

logger = logging.getLogger(__name__)

EVENTS_PER_USER = (
    20  # Times `training_users` is the most events to keep. Busier users make the sample smaller.
)

UserEvents = dict[str, list[Any]]  # By kind, in time order.
_at = attrgetter("at")


def training_events(archive: Archive, settings: BatchSettings, unarchived: Sequence[Rule] = ()) -> Events:
    period, budget = settings.training_days * DAY, settings.training_users * EVENTS_PER_USER
    newest = archive.newest_story_at()
    end = time.time() if newest is None else newest
    start = end - period
    rules = archive.rules()
    controls = Controls([*rules, *unarchived])
    opted_out = [key_of(rule.subject) for rule in controls if rule.kind == "opt_out" and rule.active]
    users, everything_fits = sample_users(archive, start, end, settings.training_users, budget, opted_out)
    if everything_fits:
        return archive.events(settings.training_days)

    events = Events(archive.news(period), rules=rules)
    folder, taken = PositionFolder(controls.corporate_actions), 0
    with TemporaryDirectory(prefix="tickerfeed-") as scratch:
        _extract(archive, users, start, period, Path(scratch))
        for own in _each_user(users, Path(scratch), controls):
            kept = _shortened(own, folder, nextafter(start, -inf))
            for name, rows in kept.items():
                getattr(events, name).extend(rows)
            budget, taken = budget - _size(kept), taken + 1
            if budget <= 0:
                break
    for name in ACTIVITY_TABLES:
        getattr(events, name).sort(key=_at)
    logger.info("training on a sample of %d users: see [batch] training_users", taken)
    return events


def _extract(archive: Archive, users: pl.DataFrame, start: float, period: float, folder: Path) -> None:
    """Copies these users' rows, so that the archive is read once and its writer is not kept waiting."""
    for table in ACTIVITY_TABLES.values():
        with archive.reading(table) as frame:
            rows = frame.filter(pl.col("user_key").is_in(users["user_key"].implode()))
            rows = rows.filter(pl.col("at") >= start) if table.expires else rows
            rows = _thinned(rows, start, period) if table is POSITIONS else rows
            rows.sink_parquet(folder / table.name, compression="lz4", statistics=False)


def _thinned(snapshots: pl.LazyFrame, start: float, period: float) -> pl.LazyFrame:
    """Each user's latest before the period, in each part of it, and after it."""
    parts = SNAPSHOTS_READ - 2
    part = ((pl.col("at") - start) // (period / parts)).clip(-1, parts).alias("part")
    latest = snapshots.group_by("user_key", part).agg(pl.col("at").max())
    return snapshots.join(latest, on=("user_key", "at"), how="semi")


def _each_user(users: pl.DataFrame, folder: Path, controls: Controls) -> Iterator[UserEvents]:
    """Erased events are left out here, as they could not be told apart once folded."""
    for keys in in_lots(users):
        frames = {
            name: pl.scan_parquet(folder / name, glob=False).filter(pl.col("user_key").is_in(keys))
            for name in ACTIVITY_TABLES
        }
        frames[IMPRESSIONS.name] = near_clicks(frames[IMPRESSIONS.name], frames[CLICKS.name])
        lot: dict[int, UserEvents] = {key: {name: [] for name in ACTIVITY_TABLES} for key in keys}
        for name, table in ACTIVITY_TABLES.items():
            frame = table.distinct(frames[name]).sort("user_key", "at", "id").collect(engine="streaming")
            rows, first = table.rows(frame), 0
            for count, key in frame["user_key"].rle().struct.unnest().iter_rows():
                own, first = rows[first : first + count], first + count
                erased_at = controls.erased_at(own[0].user_id)
                lot[key][name] = own if erased_at is None else own[bisect_right(own, erased_at, key=_at) :]
        yield from map(lot.pop, keys)


def _shortened(own: UserEvents, folder: PositionFolder, until: float) -> UserEvents:
    trades, snapshots = own[TRADES.name], own[POSITIONS.name]
    if len(trades) > NEWEST_KEPT:
        until = max(until, trades[-NEWEST_KEPT - 1].at)
    old_trades, old_snapshots = (bisect_right(rows, until, key=_at) for rows in (trades, snapshots))
    folded, emptied = folder.fold(trades[:old_trades], snapshots[:old_snapshots], until)
    return own | {
        TRADES.name: folded + trades[old_trades:],
        POSITIONS.name: emptied + snapshots[old_snapshots:],
        CLICKS.name: own[CLICKS.name][-NEWEST_KEPT:],
        IMPRESSIONS.name: own[IMPRESSIONS.name][-NEWEST_KEPT:],
    }


def _size(own: UserEvents) -> int:
    """In trades' worth of memory."""
    holdings = sum(len(snapshot.positions) for snapshot in own[POSITIONS.name])
    shown = sum(len(impression.article_ids) for impression in own[IMPRESSIONS.name])
    return sum(map(len, own.values())) + holdings // 2 + shown // 5
