"""How much of each user's audit trail an `erase` takes."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

TOMBSTONE_MS = 60_000  # A tombstone this soon after an erasure is taken for its result.

ERASURE_SCHEMA = pl.Schema(
    {"user_key": pl.Int64, "rule_at": pl.Float64, "until": pl.Int64, "done": pl.Boolean}
)


class EraseRequest(NamedTuple):
    user_key: int
    rule_at: float | None  # None if its producer gave no time. Only a user's first such request counts.
    until: int  # The later of that time and its arrival, since feeds up to then tell of the erased past.


class FeedTombstone(NamedTuple):
    """Until it sent this, the user's worker may not have known of their erasure."""

    user_key: int
    at: int


def with_requests(known: pl.DataFrame, events: Sequence[object]) -> pl.DataFrame:
    """`known` and the result have ERASURE_SCHEMA. A rule that is sent again erases no more than it did."""
    if requests := [(*event, False) for event in events if isinstance(event, EraseRequest)]:
        new = pl.DataFrame(requests, schema=ERASURE_SCHEMA, orient="row")
        known = pl.concat([known, new]).unique(["user_key", "rule_at"], keep="first", maintain_order=True)
    if tombstones := [event for event in events if isinstance(event, FeedTombstone)]:
        first = pl.DataFrame(tombstones, schema=["user_key", "at"], orient="row").sort("at")
        next_after = known.sort("until").join_asof(
            first,
            left_on="until",
            right_on="at",
            by="user_key",
            strategy="forward",
            tolerance=TOMBSTONE_MS,
            check_sortedness=False,
        )
        is_later = (pl.col("at") > pl.col("until")).fill_null(False)
        extended = {"until": pl.max_horizontal("until", "at"), "done": pl.col("done") & ~is_later}
        known = next_after.with_columns(**extended).drop("at")
    return known


def without_erased(rows: pl.LazyFrame, erasures: pl.DataFrame) -> pl.LazyFrame:
    if erasures.is_empty():
        return rows
    latest = erasures.lazy().group_by("user_key").agg(pl.col("until").max())
    joined = rows.join(latest, on="user_key", how="left", maintain_order="left")
    return joined.filter(pl.col("at") > pl.col("until").fill_null(-1)).drop("until")
