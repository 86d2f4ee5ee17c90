"""Which users a model is trained on, when the archive holds too many. INNR gives the others their vectors."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from batch.archive.archive import DAY, Archive
from batch.archive.tables import ACTIVITY_TABLES, CLICKS, POSITIONS, TRADES

BOT_ROWS = 200_000  # An account with more is a program, and no example for people's feeds.
NEWEST_KEPT = 1_000  # Of one user's trades, clicks and impressions each.
RANGE_USERS = 2_000_000  # So many are counted in one pass over the archive.
LOT_ROWS = 300_000  # About so many are in memory at once, before they are folded.
SNAPSHOT_ROWS = 20  # A snapshot takes the memory of about so many trades.
SNAPSHOTS_READ = 8  # Of one user, at most: the trades tell what happened in between.
ACTIVE_DAYS = (30, 90)  # Users who traded or clicked within the first come first, then within the second.


class UserSample(NamedTuple):
    users: pl.DataFrame  # Best first, with the columns of `_activity`.
    everything_fits: bool  # The whole archive is within the limits.


def sample_users(
    archive: Archive, start: float, end: float, count: int, budget: int, excluded: list[int]
) -> UserSample:
    """Among the equally recent it goes by the hash of the id, so that each night picks alike.

    `count` limits the users, and `budget` their events.
    """
    idleness = pl.sum_horizontal(pl.col("last") < end - days * DAY for days in ACTIVE_DAYS)
    usable = (pl.col("rows") <= BOT_ROWS) & ~pl.col("user_key").is_in(excluded)
    order, seen, stored = ("idleness", "user_key"), 0, 0
    best: list[pl.DataFrame] = []
    for among in _key_ranges(archive):
        activity = _activity(archive, start, among)
        seen, stored = seen + len(activity), stored + int(activity["stored"].sum())
        candidates = activity.filter(usable).with_columns(idleness=idleness)
        best = [pl.concat([*best, candidates]).bottom_k(count, by=order)]
        if seen > count and (best[0]["idleness"] == 0).sum() == count:
            break  # Nobody with a higher key can displace them.
    # Most of those for whom the budget has no room need not be read.
    spent = pl.col("recent").clip(upper_bound=NEWEST_KEPT).cum_sum().shift(fill_value=0)
    return UserSample(best[0].sort(order).filter(spent < budget), seen <= count and stored <= budget)


def in_lots(users: pl.DataFrame) -> Iterator[list[int]]:
    """Their keys, in order."""
    for _, lot in users.group_by(pl.col("rows").cum_sum() // LOT_ROWS, maintain_order=True):
        yield lot["user_key"].to_list()


def _key_ranges(archive: Archive) -> Iterator[pl.Expr]:
    """In ascending order, each with about RANGE_USERS users at most. Keys are spread evenly over 63 bits."""
    users = 0
    for table in ACTIVITY_TABLES.values():
        with archive.reading(table) as frame:
            users += frame.select(pl.col("user_key").approx_n_unique()).collect(engine="streaming").item()
    ranges = users // RANGE_USERS + 1
    for nth in range(ranges):
        yield pl.col("user_key").is_between((nth << 63) // ranges, ((nth + 1) << 63) // ranges - 1)


def _activity(archive: Archive, start: float, among: pl.Expr) -> pl.DataFrame:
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
            users = frame.filter(among & is_recent if table.expires else among).group_by("user_key")
            part = users.agg(stored=pl.len(), recent=is_recent.sum(), last=pl.col("at").max())
            part = part.with_columns(pl.col("recent", "last") * acted, stored=stored, rows=rows)
            parts.append(part.collect(engine="streaming"))
    users = pl.concat(parts).lazy().group_by("user_key")
    totals = users.agg(pl.col("stored", "rows", "recent").sum(), pl.col("last").max())
    return totals.collect(engine="streaming")
