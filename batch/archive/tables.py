"""The archive's four tables, and how events become rows and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import polars as pl

from models.events.keys import key_of
from models.events.types import Click, News, Trade
from models.users.controls import Rule, user_hash

Row = TypeVar("Row", News, Trade, Click, Rule)


@dataclass(frozen=True)
class Table(Generic[Row]):
    name: str
    row: type[Row]
    columns: dict[str, Any]  # Polars types, in the order of the row's fields.
    identity: tuple[str, ...]  # Rows that agree on these are one event, delivered twice.
    expires: bool = False

    @property
    def personal(self) -> bool:
        return "user_id" in self.columns

    def frame(self, rows: Sequence[Row]) -> pl.DataFrame:
        columns = {name: [getattr(row, name) for row in rows] for name in self.columns}
        frame = pl.DataFrame(columns, schema=self.columns)
        if not self.personal:
            return frame
        # An erase rule names no user, only a hash. With its key beside each row, finding them is a join.
        keys = {user: key_of(user_hash(user)) for user in set(columns["user_id"])}
        return frame.with_columns(user_key=pl.Series(map(keys.get, columns["user_id"]), dtype=pl.Int64))

    def rows(self, frame: pl.DataFrame) -> list[Row]:
        columns: list[Iterable[Any]] = [
            map(tuple, frame[name].to_list()) if kind == pl.List else frame[name].to_list()
            for name, kind in self.columns.items()
        ]
        return list(map(self.row, *columns))

    def distinct(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        return frame.unique(self.identity, keep="first", maintain_order=True)


_TEXT, _NUMBER = pl.String, pl.Float64

# Entities are not kept: whoever reads the text links it with the linker of the day.
ARTICLES = Table(
    "articles",
    News,
    {
        "id": _TEXT,
        "published_at": _NUMBER,
        "title": _TEXT,
        "body": _TEXT,
        "tickers": pl.List(_TEXT),
        "url": _TEXT,
        "source": _TEXT,
        "updated_at": _NUMBER,
    },
    identity=("id", "updated_at", "title", "body", "tickers"),
    expires=True,
)
# Trades never expire: a holding is the sum of all of them.
TRADES = Table(
    "trades",
    Trade,
    {"user_id": _TEXT, "symbol": _TEXT, "side": _TEXT, "at": _NUMBER, "id": _TEXT, "quantity": _NUMBER},
    identity=("user_id", "id"),
)
CLICKS = Table(
    "clicks",
    Click,
    {"user_id": _TEXT, "article_id": _TEXT, "at": _NUMBER, "id": _TEXT},
    identity=("user_id", "id"),
    expires=True,
)
RULES = Table(
    "rules",
    Rule,
    {"kind": _TEXT, "subject": _TEXT, "at": _NUMBER, "active": pl.Boolean},
    identity=("kind", "subject", "at", "active"),
)
TABLES: tuple[Table[Any], ...] = (RULES, ARTICLES, TRADES, CLICKS)
