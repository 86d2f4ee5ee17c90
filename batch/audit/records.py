"""The records that the audit trail is made from, and its rows: one for each item of each record."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from models.events.keys import key_of
from models.events.rules import user_hash
from models.events.times import rfc3339

NO_REASON = msgspec.Raw(b"null")


class SentItem(msgspec.Struct, gc=False):
    article_id: str | None = None
    title: str | None = None
    score: float | None = None
    reason: msgspec.Raw = NO_REASON


class SentList(msgspec.Struct, gc=False):
    """What the trail keeps of a record of `recommendations` or `served`. Alerts and recalls have one item."""

    user_id: str
    items: list[SentItem]
    feed_id: str | None = None
    model: str | None = None
    variant: str | None = None
    surface: str | None = None
    rerank_skipped: bool | None = None
    holdout: bool | None = None
    teams: list[str | None] | None = None
    alert_id: str | None = None
    level: str | None = None
    cause: str | None = None


class Delivery(NamedTuple):
    kind: str  # "feed", "served", "alert" or "recall".
    at: int  # Unix milliseconds.
    sent: SentList


LIST_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("user_id", "feed_id", "alert_id", "surface", "model", "variant"), pl.String),
    **dict.fromkeys(("rerank_skipped", "holdout"), pl.Boolean),
    **dict.fromkeys(("level", "cause"), pl.String),
}
ITEM_COLUMNS: dict[str, Any] = {"article_id": pl.String, "title": pl.String, "score": pl.Float64}
SCHEMA = pl.Schema(
    {"user_key": pl.Int64, "at": pl.Int64, "kind": pl.String, **LIST_COLUMNS, "position": pl.Int32}
    | ITEM_COLUMNS
    | {"reason": pl.String, "team": pl.String}
)
# Rows that agree on the first columns are of one delivery. A crash can repeat rows.
DELIVERY_KEY = ("user_key", "at", "kind", "feed_id", "alert_id")
ROW_KEY = (*DELIVERY_KEY, "position")


def user_key(user_id: str) -> int:
    """As in the archive's other tables. An erase rule names a user only by the hash behind this."""
    return key_of(user_hash(user_id))


def rows_of(deliveries: Sequence[Delivery]) -> pl.DataFrame:
    """An empty list has one row, with no article."""
    lists = [each.sent for each in deliveries]
    lists_items = [sent.items or [SentItem()] for sent in lists]
    items, counts = list(chain.from_iterable(lists_items)), np.array(list(map(len, lists_items)), np.int64)
    owners = np.repeat(np.arange(len(lists)), counts)
    of_lists = {
        "user_key": [user_key(sent.user_id) for sent in lists],
        "at": [each.at for each in deliveries],
        "kind": [each.kind for each in deliveries],
        **{name: [getattr(sent, name) for sent in lists] for name in LIST_COLUMNS},
    }
    teams: pl.Expr | pl.Series = pl.lit(None, pl.String)
    if any(sent.teams for sent in lists):
        padded = (sent.teams or [None] * len(own) for sent, own in zip(lists, lists_items, strict=True))
        teams = pl.Series(list(chain.from_iterable(padded)), dtype=pl.String)
    frame = pl.DataFrame(of_lists, schema={name: SCHEMA[name] for name in of_lists})[owners]
    return frame.with_columns(
        position=pl.Series(np.arange(len(items)) - (counts.cumsum() - counts)[owners], dtype=pl.Int32),
        article_id=pl.Series([item.article_id for item in items], dtype=pl.String),
        title=pl.Series([item.title for item in items], dtype=pl.String),
        score=pl.Series([item.score for item in items], dtype=pl.Float64),
        reason=pl.Series([str(item.reason, "utf-8") for item in items], dtype=pl.String),
        team=teams,
    ).select(SCHEMA.names())


def entries_of(rows: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """Each delivery as `tickerfeed audit` prints it, oldest first. What does not apply to it is left out."""
    ordered = rows.unique(ROW_KEY).sort(ROW_KEY).iter_rows(named=True)
    for _, group in groupby(ordered, key=lambda row: [row[name] for name in DELIVERY_KEY]):
        first, *_ = own = list(group)
        items = [
            _present(row, (*ITEM_COLUMNS, "team")) | {"reason": msgspec.json.decode(row["reason"])}
            for row in own
            if row["article_id"] is not None
        ]
        entry = {"at": rfc3339(first["at"] / 1000), **_present(first, ("kind", *LIST_COLUMNS))}
        yield entry | {"items": [_present(item, list(item)) for item in items]}


def _present(row: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: row[name] for name in names if row[name] is not None}
