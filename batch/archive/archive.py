"""The archive: a folder of Parquet files for each table, named by the time they were written.

Rows are written first and the Kafka offsets after them, so a crash can repeat rows but never lose one.
Reading and merging drop the repeats, which makes each event count exactly once.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl

from batch.archive.parquet import sound_files
from batch.archive.tables import (
    ACTIVITY_TABLES,
    ARTICLES,
    CLICKS,
    IMPRESSIONS,
    RULES,
    TABLES,
    ArchiveTable,
    Row,
)
from models.errors import InputError
from models.events.files import Events
from models.events.keys import key_of
from models.events.rules import Erasures
from models.events.types import Activity, News, Rule
from models.events.versions import latest_versions
from models.ranking.scoring.shown_lists import LONGEST_AFTER, LONGEST_BEFORE
from models.storage.location import Location
from models.storage.reading import Copies, local_files, size_of, snapshot, total_size
from models.storage.writing import atomically, clear_drafts, expire, locked, mark

FORMAT = 2  # It added tables and columns. Format 1 reads as it is.
DAY = 86400
MERGE_FILES = 8  # So many files of about one size become one, so a row is rewritten only a few times.
FULL_BYTES = 32 << 20  # A file this large is merged no further.

Offsets = dict[str, dict[int, int]]  # Topic id to partition to the next offset to read.


class State(msgspec.Struct):
    format: int = FORMAT
    offsets: Offsets = {}


class Archive:
    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self._state = folder / "archive.json"
        self._erasing = folder / "erasing"  # Exists while an erase rule is yet to be carried out.
        self._erased: pl.DataFrame | None = None
        self.offsets()

    def offsets(self) -> Offsets:
        """How far each topic has been archived. Refuses an archive of another format."""
        if not self._state.is_file():
            return {}
        try:
            state = msgspec.json.decode(self._state.read_bytes(), type=State)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{self._state} is not of archive format {FORMAT}: {error}") from error
        if state.format not in (1, FORMAT):
            raise InputError(
                f"{self.folder} is in archive format {state.format}, and this release reads {FORMAT}"
            )
        return state.offsets

    def append(self, events: Iterable[News | Activity | Rule], offsets: Offsets) -> None:
        """Write events, but for those that were erased, and then the offsets that they reach."""
        tables: dict[type, list[Any]] = {table.row: [] for table in TABLES}
        for event in events:
            tables[News if isinstance(event, News) else type(event)].append(event)
        with locked(self.folder):
            if any(rule.kind == "erase" for rule in tables[Rule]):
                mark(self._erasing)
                self._erased = None
            for table in TABLES:
                if rows := tables[table.row]:
                    name = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%S.%f.parquet")
                    self._write(table, self.folder / table.name / name, table.frame(rows).lazy())
            with atomically(self._state) as draft:
                draft.write_bytes(msgspec.json.encode(State(offsets=offsets)))

    def maintain(self, keep_days: float) -> None:
        """Carry out erasures, delete what has expired and merge small files."""
        with locked(self.folder):
            if self._erasing.is_file():
                self._erase()
                self._erasing.unlink()
            for table in TABLES:
                kept = []
                for path in self._files(table):
                    if table.expires and _day_of(path) + DAY < time.time() - keep_days * DAY:
                        expire(path)
                    else:
                        kept.append(path)
                for first, *others in _mergeable(kept):
                    with local_files([first, *others]) as copies:
                        self._write(table, first, _scan(table, copies))
                    for path in others:
                        path.unlink()

    def rules(self) -> list[Rule]:
        with self.reading(RULES) as frame:
            return RULES.rows(RULES.distinct(frame).collect())

    def news(self, seconds: float) -> list[News]:
        """The latest version of each story published within `seconds` of the newest, in time order."""
        newest = self.newest_story_at() or 0
        with self.reading(ARTICLES) as frame:
            versions = frame.filter(pl.col("published_at") >= newest - seconds)
            return latest_versions(ARTICLES.rows(versions.collect()))

    def newest_story_at(self) -> float | None:
        with self.reading(ARTICLES) as frame:
            newest: float | None = frame.select(pl.col("published_at").max()).collect().item()
            return newest

    def events(self, days: float) -> Events:
        """The last `days` of news with the clicks since, and all of what never expires.

        Of impressions it has those near a click by their user. The rest are many, and teach nothing.
        """
        news = self.news(days * DAY)
        start = news[-1].published_at - days * DAY if news else 0
        activity = {
            name: self._since(table, start if table.expires else 0) for name, table in ACTIVITY_TABLES.items()
        }
        return Events(news, rules=self.rules(), **activity)

    def stream(self, table: ArchiveTable[Row], size: int = 100_000) -> Iterator[tuple[float, list[Row]]]:
        """Every row in the order of arrival, in lots, each with the end of the day on which it arrived."""
        for day in sorted({_day_of(path) for path in self._files(table)}):
            # A day is read whole, as its files may be merged while the caller works.
            with self.reading(table, day) as frame:
                rows = frame.collect()
            for part in rows.iter_slices(size):
                yield day + DAY, table.rows(part)

    def select(self, table: ArchiveTable[Any], column: pl.Expr) -> pl.Series:
        with self.reading(table) as frame:
            return frame.select(column).collect().to_series()

    def size(self) -> int:
        """In bytes."""
        return total_size(self.folder, lambda: [path for table in TABLES for path in self._files(table)])

    def _since(self, table: ArchiveTable[Row], start: float) -> list[Row]:
        with self.reading(table) as frame, ExitStack() as exits:
            recent = frame.filter(pl.col("at") >= start)
            if table.name == IMPRESSIONS.name:
                recent = near_clicks(recent, exits.enter_context(self.reading(CLICKS)))
            return table.rows(table.distinct(recent).sort("at", "id").collect())

    @contextmanager
    def reading(self, table: ArchiveTable[Any], day: float | None = None) -> Iterator[pl.LazyFrame]:
        """The rows as they are stored, repeats included. Collect them before leaving."""
        with snapshot(self.folder, lambda: self._files(table, day)) as copies:
            yield _scan(table, copies)

    def _files(self, table: ArchiveTable[Any], day: float | None = None) -> list[Location]:
        date = "????-??-??" if day is None else f"{datetime.fromtimestamp(day, UTC):%Y-%m-%d}"
        return sorted((self.folder / table.name).glob(f"{date}T*.parquet"), key=str)

    def _write(self, table: ArchiveTable[Any], path: Location, frame: pl.LazyFrame) -> None:
        """Every file is written here, so an erased row is never written again."""
        if table.personal:
            frame = self._marked(frame).filter(~pl.col("erased")).drop("erased", "until")
        with atomically(path) as draft:
            table.distinct(frame).collect().write_parquet(draft)

    def _marked(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """With a column `erased`: whether the row's user asked to be forgotten at or after its time."""
        if self._erased is None:
            with local_files(self._files(RULES)) as copies:
                rules = _scan(RULES, copies).filter(pl.col("kind") == "erase").collect()
            until = Erasures(RULES.rows(rules)).until
            columns = {"until": list(until.values()), "user_key": list(map(key_of, until))}
            self._erased = pl.DataFrame(columns, schema={"until": pl.Float64, "user_key": pl.Int64})
        joined = frame.join(self._erased.lazy(), on="user_key", how="left", maintain_order="left")
        return joined.with_columns(erased=(pl.col("at") <= pl.col("until")).fill_null(False))

    def _erase(self) -> None:
        self._erased = None
        for table in ACTIVITY_TABLES.values():
            # The draft of a writer that was killed may hold such rows too.
            clear_drafts(self.folder / table.name)
            for path in self._files(table):
                with local_files([path]) as copies:
                    frame = _scan(table, copies)
                    if self._marked(frame).select(pl.col("erased").any()).collect().item():
                        self._write(table, path, frame)


def near_clicks(impressions: pl.LazyFrame, clicks: pl.LazyFrame) -> pl.LazyFrame:
    def period(shift: float) -> pl.Expr:
        return ((pl.col("at") + shift) // LONGEST_BEFORE).alias("period")

    periods = pl.concat(clicks.select("user_key", period(by)) for by in (-LONGEST_BEFORE, 0, LONGEST_AFTER))
    return (
        impressions.with_columns(period(0))
        .join(periods, on=("user_key", "period"), how="semi")
        .drop("period")
    )


def _scan(table: ArchiveTable[Any], copies: Copies) -> pl.LazyFrame:
    return table.scan(sound_files(copies)) if copies else table.frame([]).lazy()


def _day_of(path: Location) -> float:
    """The UTC midnight before a file's rows arrived."""
    return datetime.fromisoformat(path.name[:10]).replace(tzinfo=UTC).timestamp()


def _mergeable(paths: Sequence[Location]) -> Iterator[list[Location]]:
    """Groups to merge: all of a past day's small files, and today's once enough are of a size."""
    groups = defaultdict(list)
    for path in paths:
        if (size := size_of(path)) < FULL_BYTES:
            is_over = _day_of(path) + DAY < time.time()
            groups[_day_of(path), None if is_over else int(math.log(size + 1, MERGE_FILES))].append(path)
    for (_, magnitude), group in groups.items():
        if len(group) >= (2 if magnitude is None else MERGE_FILES):
            yield group
