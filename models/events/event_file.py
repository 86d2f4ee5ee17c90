"""One file of events, as JSON or as a table: which kind it holds, and its records."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

from models.errors import InputError
from models.events.columns import event_columns, is_complete, needed_columns, read_event_table
from models.events.expressions import Document
from models.events.fields import story_id
from models.events.file_kind import kind_of_file
from models.events.json_files import JSON_SUFFIXES, is_json, json_records
from models.events.kinds import EVENT_KINDS, NEWS, EventKind
from models.events.mapping import mapped_record
from models.events.position_rows import account_records
from models.events.settings import EventSettings
from models.events.table_rows import TableRows
from models.tables.reader import NoHeader

log = logging.getLogger(__name__)

SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet")
EXPECTED_NAMES = (
    f"{', '.join(kind.file_name for kind in EVENT_KINDS)}, or the same as .csv, .xlsx or .parquet"
)
LONE_USER = "me"  # The owner of an export that has no column of users.


class EventFile:
    """`user` is the owner of every trade or position in a table, whatever its columns say."""

    def __init__(self, path: Path, kind: EventKind, settings: EventSettings, user: str | None = None) -> None:
        self.path, self.kind = path, kind
        self.read_as: dict[str, str] = {}
        self.notes: list[tuple[int | None, str]] = []  # Each with its line. The file is usable all the same.
        self.skipped = 0  # Rows of a table that the mapping leaves out.
        self._settings, self._user = settings, user
        try:
            self._rows = None if is_json(path) else list(self._table_records())
        except InputError as error:
            raise InputError(f"{path}{',' if str(error).startswith('line ') else ':'} {error}") from None

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        """Each record with its line, in a form that a worker reads too."""
        return json_records(self.path, repair=self.kind is NEWS) if self._rows is None else iter(self._rows)

    def log_notes(self) -> None:
        for line, note in self.notes[:5]:
            log.warning("%s%s: %s", self.path, f", line {line}" if line else "", note)

    def _table_records(self) -> Iterator[tuple[int, bytes]]:
        kind, settings = self.kind, self._settings
        try:
            table = read_event_table(
                self.path, lambda cells: is_complete(kind, event_columns(kind, settings, cells)), settings
            )
        except NoHeader as error:
            needed = ", ".join(group.split()[0] for group in needed_columns(kind))
            raise InputError(
                f"no header names the columns {needed} ({error}); give their headings in [events.{kind.name}]"
            ) from None
        rows = TableRows(table, event_columns(kind, settings, table.header.cells), kind, settings)
        self.notes = rows.notes
        self.read_as = {"format": table.form}
        self.read_as |= {name: table.header.cells[found[0]] for name, found in rows.columns.items() if found}
        user = self._user if kind.name in ("trades", "positions") else None
        if kind.name in ("trades", "positions") and not user and "user_id" not in rows.columns:
            user = LONE_USER
            self.notes.append(
                (None, f"no column names the user, so it is {user!r}; else set [events.{kind.name}] user_id")
            )
        if kind.name == "positions":
            records = account_records(rows, user, min(self.path.stat().st_mtime, time.time()))
        else:
            records = self._events(rows, user)
        return ((line, mapped_record(ours)) for line, ours in records)

    def _events(self, rows: TableRows, user: str | None) -> Iterator[tuple[int, Document]]:
        found = [(row.line, ours) for row, ours in rows]
        events = [(line, ours) for line, ours in found if ours]
        self.skipped = len(found) - len(events)
        if self.kind.name == "trades" and "side" not in rows.columns:
            _take_sides_from_signs([ours for _, ours in events])
        for line, ours in events:
            if user:
                ours["user_id"] = user
            if (
                "quantity" in rows.columns
                and ours["quantity"] is None
                and "watch" not in str(ours["side"]).lower()
            ):
                self.notes.append((line, "it has no quantity; such a sale closes the position"))
            if self.kind is NEWS and "id" not in rows.columns:
                ours["id"] = story_id(ours)
            yield line, ours


def event_files(source: Path, settings: EventSettings, user: str | None = None) -> list[EventFile]:
    """One file of any name, or a folder's files that are named for their kinds, in the order to send."""
    if source.is_file():
        if (kind := kind_of_file(source, settings)) is None:
            raise InputError(f"{source}: cannot tell which events it holds; name it {EXPECTED_NAMES}")
        return [EventFile(source, kind, settings, user)]
    if not source.is_dir():
        raise InputError(f"{source}: not a folder or a file; expected a folder with {EXPECTED_NAMES}")
    present = {path.name.lower(): path for path in source.iterdir() if path.is_file()}
    files = []
    for kind in EVENT_KINDS:
        paths = [present[kind.name + suffix] for suffix in SUFFIXES if kind.name + suffix in present]
        if len(paths) > 1:
            if paths[0].name != kind.file_name:
                raise InputError(
                    f"{source}: {paths[0].name} and {paths[1].name} both hold {kind.name}; keep one"
                )
            log.warning("%s is left unread, since %s is there", paths[1], kind.file_name)
        files += [EventFile(path, kind, settings, user) for path in paths[:1]]
    return files


def _take_sides_from_signs(trades: list[Document]) -> None:
    signed = [ours for ours in trades if isinstance(ours.get("quantity"), float)]
    if trades and not any(ours["quantity"] < 0 for ours in signed):
        raise InputError("no column tells a purchase from a sale; give its heading in [events.trades] side")
    for ours in signed:
        ours["side"] = "sell" if ours["quantity"] < 0 else "buy"
