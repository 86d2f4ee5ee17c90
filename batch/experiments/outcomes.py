"""What each user of an experiment was shown and clicked."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

from batch.archive.archive import Archive
from batch.archive.tables import CLICKS, IMPRESSIONS, ArchiveTable
from batch.audit.archive import AuditArchive
from batch.audit.erasures import without_erased
from batch.audit.records import SCHEMA
from models.experiments.interleaving import TEAMS

PAIR = ["user_id", "article_id"]


class UserOutcomes(NamedTuple):
    # A row for each user: variant, impressions, clicks (on those), all_clicks, and a column for each team.
    users: pl.DataFrame
    reported: bool  # Whether impressions are the app's own, rather than all that was sent.
    crossed: int  # Users who are left out because they had more than one variant.


def exposures(trail: AuditArchive, experiment: str | None) -> pl.DataFrame:
    """A row for each user and variant that they were sent: its experiment, and the first and last time."""
    times = pl.col("first").min(), pl.col("last").max()

    def of_day(rows: pl.LazyFrame) -> pl.LazyFrame:
        feeds = rows.filter(position=0).with_columns(first="at", last="at")
        return feeds.group_by("user_id", "variant").agg(times)

    found = _each_day(trail, experiment, of_day).group_by("user_id", "variant").agg(times)
    names = pl.col("variant").str.split("/")
    return found.with_columns(experiment=names.list.first(), variant=names.list.last())


def outcomes(
    trail: AuditArchive, archive: Archive, experiment: str, exposed: pl.DataFrame, end: float = math.inf
) -> UserOutcomes:
    """Counted from each user's first feed in the experiment until `end`. A story counts once for a user."""
    members = exposed.filter(pl.col("user_id").is_unique()).select("user_id", "variant", "first")
    clicks = _since_first(archive, CLICKS, "article_id", members, end).sort("at")
    clicks = clicks.unique(PAIR, keep="first", maintain_order=True)
    impressions = _since_first(archive, IMPRESSIONS, "article_ids", members, end)
    if reported := not impressions.is_empty():
        shown = impressions.explode("article_ids").select("user_id", article_id="article_ids")
    else:
        shown = _each_day(trail, experiment, lambda rows: rows.select(PAIR).unique())
    shown = shown.drop_nulls().unique()
    credits = _credits(trail, experiment, clicks)
    counted = {
        "impressions": shown,
        "clicks": clicks.join(shown, on=PAIR, how="semi"),
        "all_clicks": clicks,
        **{team: credits.filter(team=team) for team in TEAMS},
    }
    users = members
    for name, rows in counted.items():
        users = users.join(rows.group_by("user_id").len(name), on="user_id", how="left")
    users = users.with_columns(pl.col(*counted).fill_null(0).cast(pl.Float64))
    return UserOutcomes(users, reported, exposed["user_id"].n_unique() - len(members))


def _credits(trail: AuditArchive, experiment: str, clicks: pl.DataFrame) -> pl.DataFrame:
    """Each click's team: in the feed that it names, or else in the last one before it that had its story."""

    def clicked(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select(*PAIR, "team", sent_id="feed_id", sent_at="at").join(clicks.lazy(), on=PAIR)

    named = (pl.col("sent_id") == pl.col("feed_id")).fill_null(False)
    feeds = _each_day(trail, experiment, clicked).filter(named | (pl.col("sent_at") <= pl.col("at")))
    return feeds.sort(named, "sent_at").unique(PAIR, keep="last")


def _since_first(
    archive: Archive, table: ArchiveTable[Any], column: str, members: pl.DataFrame, end: float
) -> pl.DataFrame:
    """With `at` in milliseconds, as in the trail."""
    at = pl.col("at") * 1000
    wanted = pl.struct("user_id", column, "feed_id", at).filter(
        at.is_between(members["first"].min() or 0, end)
    )
    events = archive.select(table, wanted).struct.unnest().join(members, on="user_id")
    return events.filter(pl.col("at") >= pl.col("first")).drop("variant", "first")


def _each_day(
    trail: AuditArchive, experiment: str | None, reduce: Callable[[pl.LazyFrame], pl.LazyFrame]
) -> pl.DataFrame:
    """Reduces a day at a time the rows of one experiment, or of all."""
    variant, erasures = pl.col("variant"), trail.erasures()
    # Comparisons, unlike a pattern, let the files' statistics rule out the days without such rows.
    if experiment is None:
        wanted = variant != "default"
    else:
        wanted = (variant > f"{experiment}/") & (variant < f"{experiment}0")
    parts = [reduce(SCHEMA.to_frame().lazy()).collect()]
    for day in trail.days():
        with trail.reading(day) as rows:
            parts.append(reduce(without_erased(rows.filter(wanted), erasures)).collect(engine="streaming"))
    return pl.concat(parts)
