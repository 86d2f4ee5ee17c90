"""Which users a model is trained on, when the archive holds too many. INNR gives the others their vectors."""

from collections.abc import Iterator

import polars as pl

from batch.archive.archive import DAY, Archive
from batch.archive.tables import ACTIVITY_TABLES, CLICKS, POSITIONS, TRADES

BOT_ROWS = 200_000  # An account with more is a program, and no example for people's feeds.
LOT_ROWS = 300_000  # About so many are in memory at once, before they are folded.
SNAPSHOT_ROWS = 20  # A snapshot takes the memory of about so many trades.
SNAPSHOTS_READ = 8  # Of one user, at most: the trades tell what happened in between.
ACTIVE_DAYS = (30, 90)  # Users who traded or clicked within the first come first, then within the second.


def activity_by_user(archive: Archive, start: float) -> pl.DataFrame:
    """For each user: the rows `stored`, and the `rows` to be read if they are chosen, both in trades' worth;
    their trades and clicks since `start`, which are `recent`; and when they `last` traded or clicked.

    Tables that expire count from `start`.
    """
    parts, is_recent = [], pl.col("at") >= start
    for table in ACTIVITY_TABLES.values():
        stored = rows = pl.col("stored").cast(pl.Int64)
        if table is POSITIONS:
            stored, rows = stored * SNAPSHOT_ROWS, rows.clip(upper_bound=SNAPSHOTS_READ) * SNAPSHOT_ROWS
        acted = int(table in (TRADES, CLICKS))  # Snapshots and impressions come though the user does nothing.
        with archive.reading(table) as frame:
            users = (frame.filter(is_recent) if table.expires else frame).group_by("user_key")
            part = users.agg(stored=pl.len(), recent=is_recent.sum(), last=pl.col("at").max())
            part = part.with_columns(pl.col("recent", "last") * acted, stored=stored, rows=rows)
            parts.append(part.collect(engine="streaming"))
    users = pl.concat(parts).lazy().group_by("user_key")
    totals = users.agg(pl.col("stored", "rows", "recent").sum(), pl.col("last").max())
    return totals.collect(engine="streaming")


def choose_users(activity: pl.DataFrame, end: float, count: int, excluded: list[int]) -> pl.DataFrame:
    """Best first. Among the equally recent it goes by the hash of the id, so that each night picks alike."""
    idleness = pl.sum_horizontal(pl.col("last") < end - days * DAY for days in ACTIVE_DAYS)
    usable = activity.filter(pl.col("rows") <= BOT_ROWS, ~pl.col("user_key").is_in(excluded))
    order = "idleness", "user_key"
    return usable.with_columns(idleness=idleness).bottom_k(count, by=order).sort(order)


def in_lots(users: pl.DataFrame) -> Iterator[list[int]]:
    """Their keys, in order."""
    for _, lot in users.group_by(pl.col("rows").cum_sum() // LOT_ROWS, maintain_order=True):
        yield lot["user_key"].to_list()
