"""The archive's tables, and how events become rows and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, get_origin

import msgspec
import polars as pl

from models.events.keys import key_of
from models.events.kinds import ACTIVITY_KINDS, DAY
from models.events.rules import user_hash
from models.events.types import AccountSnapshot, Click, Impression, News, Rule, Trade

Row = TypeVar("Row", bound=msgspec.Struct)

_COLUMN_TYPES: dict[Any, Any] = {
    str: pl.String,
    float: pl.Float64,
    float | None: pl.Float64,
    int: pl.Int64,
    bool: pl.Boolean,
    tuple[str, ...]: pl.List(pl.String),
}


@dataclass(frozen=True)
class ArchiveTable(Generic[Row]):
    """It has a column for each field of its row. A field of no plain type is stored as JSON."""

    name: str
    row: type[Row]
    identity: tuple[str, ...] = ()  # Rows that agree on these, or else on everything, are one event.
    expires: bool = False

    @property
    def personal(self) -> bool:
        return "user_id" in self.row.__struct_fields__

    @cached_property
    def schema(self) -> dict[str, Any]:
        columns = {field.name: _column_type(field) or pl.String for field in self._fields}
        return columns | ({"user_key": pl.Int64} if self.personal else {})

    def frame(self, rows: Sequence[Row]) -> pl.DataFrame:
        columns = {field.name: _to_column(field, rows) for field in self._fields}
        if self.personal:
            # An erase rule names no user, only a hash. With its key beside each row, finding them is a join.
            keys = {user: key_of(user_hash(user)) for user in set(columns["user_id"])}
            columns["user_key"] = list(map(keys.get, columns["user_id"]))
        return pl.DataFrame(columns, schema=self.schema)

    def scan(self, paths: Sequence[Any]) -> pl.LazyFrame:
        """A column that an older file lacks takes its field's default."""
        frame = pl.scan_parquet(list(paths), glob=False, schema=self.schema, missing_columns="insert")
        return frame.with_columns(
            pl.col(field.name).fill_null(pl.lit(field.default, self.schema[field.name]))
            for field in self._fields
            if isinstance(field.default, str | int | float | tuple)
        )

    def rows(self, frame: pl.DataFrame) -> list[Row]:
        return list(map(self.row, *(_from_column(field, frame[field.name]) for field in self._fields)))

    def distinct(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """Without repeats. For a user's activity that is `repeat_key`, in columns."""
        if not self.personal:
            return frame.unique(self.identity or None, keep="first", maintain_order=True)
        dated = frame.with_columns(day=pl.col("at") // DAY)
        return dated.unique(["user_id", "day", *self.identity], keep="first", maintain_order=True).drop("day")

    @cached_property
    def _fields(self) -> tuple[msgspec.structs.FieldInfo, ...]:
        return msgspec.structs.fields(self.row)


def _column_type(field: msgspec.structs.FieldInfo) -> Any:
    return pl.String if get_origin(field.type) is Literal else _COLUMN_TYPES.get(field.type)


def _to_column(field: msgspec.structs.FieldInfo, rows: Sequence[Row]) -> list[Any]:
    values = [getattr(row, field.name) for row in rows]
    return values if _column_type(field) else [msgspec.json.encode(value).decode() for value in values]


def _from_column(field: msgspec.structs.FieldInfo, column: pl.Series) -> Iterable[Any]:
    if not _column_type(field):
        return map(msgspec.json.Decoder(field.type).decode, column.to_list())
    return map(tuple, column.to_list()) if column.dtype == pl.List else column.to_list()


# Entities are not kept: whoever reads the text links it with the linker of the day.
ARTICLES = ArchiveTable("articles", News, expires=True)
RULES = ArchiveTable("rules", Rule)
ACTIVITY_TABLES: dict[str, ArchiveTable[Any]] = {
    kind.name: ArchiveTable(kind.name, kind.event, kind.identity, kind.expires) for kind in ACTIVITY_KINDS
}
TRADES: ArchiveTable[Trade] = ACTIVITY_TABLES["trades"]
POSITIONS: ArchiveTable[AccountSnapshot] = ACTIVITY_TABLES["positions"]
CLICKS: ArchiveTable[Click] = ACTIVITY_TABLES["clicks"]
IMPRESSIONS: ArchiveTable[Impression] = ACTIVITY_TABLES["impressions"]
TABLES: tuple[ArchiveTable[Any], ...] = (RULES, ARTICLES, *ACTIVITY_TABLES.values())
