"""Whom one story reached, from the audit trail."""

from collections.abc import Iterable

import polars as pl
from msgspec import Struct

from batch.archive.archive import DAY
from batch.archive.reader import KafkaAccess
from batch.audit.archive import AuditArchive
from batch.audit.erasures import with_requests, without_erased
from batch.audit.lookup import not_yet_archived
from batch.audit.reader import PLAIN_JSON, JsonOf
from batch.audit.records import Delivery, rows_of

MOST_NAMED = 20


class ReachedUsers(Struct):
    count: int
    user_ids: list[str]  # The first MOST_NAMED, in order of id.


class Reach(Struct):
    recipients: dict[str, ReachedUsers]  # By the kind of delivery.
    warnings: list[str]


def reach_of(
    archive: AuditArchive,
    cluster: KafkaAccess | None,
    article_id: str,
    since: float,
    as_json: JsonOf = PLAIN_JSON,
) -> Reach:
    """Files are sorted by user, so this reads the article ids of every day from `since` on."""
    recent, warnings = not_yet_archived(archive, cluster, since, as_json, article_id=article_id)
    parts = [rows_about(article_id, (event for event in recent if isinstance(event, Delivery)))]
    for day in archive.days():
        if since < (day + 1) * DAY:
            with archive.reading(day) as rows:
                parts.append(_latest_for_each_user(rows, article_id))
    kept = without_erased(pl.concat(parts).lazy(), with_requests(archive.erasures(), recent))
    return Reach(recipients_of(kept.collect()), warnings)


def rows_about(article_id: str, deliveries: Iterable[Delivery]) -> pl.DataFrame:
    return _latest_for_each_user(rows_of(list(deliveries)).lazy(), article_id)


def recipients_of(rows: pl.DataFrame) -> dict[str, ReachedUsers]:
    users = {str(kind): part["user_id"].unique().sort() for (kind,), part in rows.group_by("kind")}
    return {kind: ReachedUsers(len(ids), ids.head(MOST_NAMED).to_list()) for kind, ids in users.items()}


def _latest_for_each_user(rows: pl.LazyFrame, article_id: str) -> pl.DataFrame:
    about = rows.filter(pl.col("article_id") == article_id)
    return about.group_by("kind", "user_key", "user_id").agg(pl.col("at").max()).collect()
