"""One user's audit trail: from the archive, and from the topics for what the archive lacks so far."""

import math
from contextlib import closing
from typing import Any, NamedTuple

import polars as pl
from kafka.errors import KafkaError

from batch.archive.archive import DAY
from batch.archive.gaps import read_gaps
from batch.archive.reader import KafkaAccess
from batch.audit.archive import AuditArchive
from batch.audit.erasures import with_requests, without_erased
from batch.audit.reader import PLAIN_JSON, AuditEvent, AuditReader, JsonOf
from batch.audit.records import Delivery, entries_of, rows_of, user_key
from models.events.times import rfc3339


class AuditTrail(NamedTuple):
    entries: list[dict[str, Any]]  # Oldest first.
    warnings: list[str]  # Each way in which entries may be missing.


def look_up(
    archive: AuditArchive,
    cluster: KafkaAccess | None,
    user_id: str,
    start: float = 0.0,
    end: float = math.inf,
    as_json: JsonOf = PLAIN_JSON,
) -> AuditTrail:
    """From `start` on and before `end`, in Unix seconds. Without a cluster, only the archive is read."""
    recent, warnings = not_yet_archived(archive, cluster, start, as_json, user_id=user_id)
    parts = [rows_of([event for event in recent if isinstance(event, Delivery)])]
    for day in archive.days():
        if start < (day + 1) * DAY and day * DAY < end:
            with archive.reading(day, user_key(user_id)) as theirs:
                parts.append(theirs.collect())
    in_time = pl.col("at").is_between(round(start * 1000), end * 1000, closed="left")
    rows = pl.concat(parts).lazy().filter(in_time, pl.col("user_id") == user_id)
    kept = without_erased(rows, with_requests(archive.erasures(), recent))
    return AuditTrail(list(entries_of(kept.collect())), warnings)


def not_yet_archived(
    archive: AuditArchive,
    cluster: KafkaAccess | None,
    start: float,
    as_json: JsonOf,
    *,
    user_id: str | None = None,
    article_id: str | None = None,
) -> tuple[list[AuditEvent], list[str]]:
    """The events of one user or one story, and each way in which the trail from `start` on may be short."""
    # Taken before any row is read, so that a running archiver can cause an overlap but no gap.
    offsets, gaps = archive.offsets(), read_gaps(archive.folder)
    recent: list[AuditEvent] = []
    warnings = []
    if cluster:
        try:
            with closing(AuditReader(cluster, offsets, user_id, as_json=as_json)) as reader:
                recent = [
                    event for event in reader.drain() if article_id is None or _concerns(event, article_id)
                ]
                gaps += reader.gaps
        except (KafkaError, ConnectionError) as error:
            warnings.append(
                f"Kafka or its registry is away, so what the archive lacks so far is left out: {error}"
            )
    warnings += [f"at {rfc3339(gap.at)}, {gap.text}" for gap in gaps if gap.at >= start]
    return recent, warnings


def _concerns(event: AuditEvent, article_id: str) -> bool:
    """An erasure may concern any story."""
    return not isinstance(event, Delivery) or any(item.article_id == article_id for item in event.sent.items)
