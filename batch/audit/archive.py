"""The audit trail: Parquet files of one UTC day each, sorted by user and time.

Once a day has enough rows, they are split into buckets by user. A look-up or an erasure then opens one
bucket's files, and the statistics on `user_key` take it to one row group in each.
"""

import math
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from batch.archive.archive import DAY, MERGE_FILES, Archive, Offsets
from batch.archive.parquet import sound_files
from batch.audit.erasures import ERASURE_SCHEMA, with_requests, without_erased
from batch.audit.records import SCHEMA, Delivery, rows_of
from models.storage.location import Location
from models.storage.reading import Copies, local_files, snapshot, total_size
from models.storage.writing import atomically, clear_drafts, expire, locked

BUCKETS = 16  # Part of the format.
SPLIT_ROWS = MERGE_FILES**6  # So many rows are split into buckets. A bucket's file is then merged no further.
ROW_GROUP = 32_768


class AuditFile(NamedTuple):
    """Named DAY_BUCKET_ROWS_RANDOM.parquet, so that choosing files takes no more than listing them."""

    path: Location
    day: int  # Since 1970.
    bucket: int | None  # None: it has rows of any user.
    rows: int  # Before any erasure.

    @classmethod
    def at(cls, path: Location) -> "AuditFile":
        date, bucket, rows, _ = path.name.split("_")
        day = int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp() // DAY)
        return cls(path, day, None if bucket == "all" else int(bucket), int(rows))


class AuditArchive:
    def __init__(self, folder: Location) -> None:
        self.folder, self._rows_folder = folder, folder / "items"
        self._erasures_file = folder / "erasures.parquet"
        self._position = Archive(folder)  # It is given no events, and keeps the format and the offsets.

    def offsets(self) -> Offsets:
        return self._position.offsets()

    def erasures(self) -> pl.DataFrame:
        if not self._erasures_file.is_file():
            return ERASURE_SCHEMA.to_frame()
        return pl.read_parquet(self._erasures_file.read_bytes())

    def append(self, events: Sequence[object], offsets: Offsets) -> None:
        """Erasures, rows and then the offsets, so that a crash can repeat rows but never lose one."""
        self.append_rows(rows_of([event for event in events if isinstance(event, Delivery)]), events)
        self._position.append([], offsets)

    def append_rows(self, rows: pl.DataFrame, erasing: Sequence[object] = ()) -> None:
        with locked(self.folder):
            known = self.erasures()
            if not (erasures := with_requests(known, erasing)).equals(known):
                self._save(self._erasures_file, erasures)
            kept = without_erased(rows.lazy(), erasures).collect()
            for (day,), part in kept.group_by(pl.col("at") // (1000 * DAY)):
                self._write(day, None, part)
                self._merge(self._files(day), MERGE_FILES)

    def maintain(self, keep_days: float) -> None:
        """Delete what has expired, carry out erasures, and merge what is left over from past days."""
        with locked(self.folder):
            files, today = self._files(), time.time() // DAY
            for file in files:
                if file.day + 1 < time.time() / DAY - keep_days:
                    expire(file.path)
            self._merge([file for file in self._files() if file.day < today], 2)
        self._erase()

    def size(self) -> int:
        """In bytes."""
        return total_size(self.folder, lambda: [file.path for file in self._files()])

    def days(self) -> list[int]:
        return sorted({file.day for file in self._files()})

    @contextmanager
    def reading(self, day: int, user_key: int | None = None) -> Iterator[pl.LazyFrame]:
        """A day's rows, or one user's. They may include repeats, and rows that are yet to be erased."""

        def paths() -> list[Location]:
            files = self._files(day)
            return [one.path for one in files if user_key is None or one.bucket in (None, user_key % BUCKETS)]

        with snapshot(self.folder, paths) as copies:
            yield _scan(copies) if user_key is None else _scan(copies).filter(pl.col("user_key") == user_key)

    def _files(self, day: int | None = None) -> list[AuditFile]:
        pattern = f"{'????-??-??' if day is None else _date(day)}_*_*_*.parquet"
        return sorted(AuditFile.at(path) for path in self._rows_folder.glob(pattern))

    def _merge(self, files: Sequence[AuditFile], least: int) -> None:
        """Joins `least` or more files of about one size, so that a row is rewritten only a few times."""
        groups = defaultdict(list)
        for file in files:
            if file.rows < SPLIT_ROWS:
                magnitude = int(math.log(file.rows, MERGE_FILES)) if least == MERGE_FILES else 0
                groups[file.day, file.bucket, magnitude].append(file)
        for (day, bucket, _), group in groups.items():
            for start in range(0, len(group) - least + 1, MERGE_FILES):
                lot = group[start : start + MERGE_FILES]
                with local_files([file.path for file in lot]) as copies:
                    self._write(day, bucket, _scan(copies).collect())
                for file in lot:
                    file.path.unlink()

    def _write(self, day: int, bucket: int | None, rows: pl.DataFrame) -> None:
        if bucket is None and len(rows) >= SPLIT_ROWS:
            for (number,), part in rows.group_by(pl.col("user_key") % BUCKETS):
                self._write(day, number, part)
        elif len(rows):
            name = (
                f"{_date(day)}_{'all' if bucket is None else bucket}_{len(rows)}_{uuid.uuid4().hex}.parquet"
            )
            self._save(self._rows_folder / name, rows.sort("user_key", "at", maintain_order=True))

    def _save(self, path: Location, frame: pl.DataFrame) -> None:
        with atomically(path) as draft:
            frame.write_parquet(draft, row_group_size=ROW_GROUP)

    def _erase(self) -> None:
        """A file at a time, so that readers get their turn."""
        erasures = self.erasures()
        if (due := erasures.filter(~pl.col("done"))).is_empty():
            return
        keys = due["user_key"]
        buckets = {None, *(keys % BUCKETS)}
        # The draft of a writer that was killed may hold such rows too.
        with locked(self.folder):
            clear_drafts(self._rows_folder)
        for file in self._files():
            if file.bucket in buckets:
                with locked(self.folder), local_files([file.path]) as copies:
                    theirs = _scan(copies).filter(pl.col("user_key").is_in(keys.implode()))
                    found = theirs.select("user_key", "at").collect()
                    if len(without_erased(found.lazy(), due).collect()) < len(found):
                        self._save(file.path, without_erased(_scan(copies), due).collect())
        with locked(self.folder):
            if self.erasures().equals(erasures):  # Else another archiver has added one, for the next pass.
                self._save(self._erasures_file, erasures.with_columns(done=True))


def _date(day: int) -> str:
    return f"{datetime.fromtimestamp(day * DAY, UTC):%Y-%m-%d}"


def _scan(copies: Copies) -> pl.LazyFrame:
    if not copies:
        return SCHEMA.to_frame().lazy()
    return pl.scan_parquet(sound_files(copies), glob=False, schema=SCHEMA, missing_columns="insert")
