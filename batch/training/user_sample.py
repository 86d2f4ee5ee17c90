"""Which users a model is trained on, when the archive holds too many. INNR gives the others their vectors."""

from collections.abc import Iterator

import polars as pl

from batch.archive.archive import DAY, Archive
from batch.archive.tables import ACTIVITY_TABLES, CLICKS, POSITIONS, TRADES

BOT_ROWS = 200_000  # An account with more is a program, and no example for people's feeds.
LOT_ROWS = 300_000  # About so many are in memory at once, before they are folded.
SNAPSHOT_ROWS = 20  # A snapshot takes the memory of about so many trades.
ACTIVE_DAYS = (30, 90)  # Users who traded or clicked within the first come first, then within the second.


def activity_by_user(archive: Archive, start: float) -> pl.DataFrame:
    """`rows` to be read, the `recent` trades and clicks among them, and when the `last` of those was.

    Tables that expire count from `start`.
    """
    parts = []
    for table in ACTIVITY_TABLES.values():
        with archive.reading(table) as frame:
            # Snapshots and impressions are sent whether or not the user does anything.
            acted = table in (TRADES, CLICKS)
            totals = (frame.filter(pl.col("at") >= start) if table.expires else frame).group_by("user_key")
            part = totals.agg(rows=pl.len(), recent=(pl.col("at") >= start).sum(), last=pl.col("at").max())
            part = part.with_columns(
                rows=pl.col("rows").cast(pl.Int64) * (SNAPSHOT_ROWS if table is POSITIONS else 1),
                recent=pl.col("recent") * int(acted),
                last=pl.col("last") * int(acted),
            )
            parts.append(part.collect(engine="streaming"))
    users = pl.concat(parts).lazy().group_by("user_key")
    return users.agg(pl.col("rows", "recent").sum(), pl.col("last").max()).collect(engine="streaming")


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
