"""From the rows of an exported table to our fields, with what only the whole table can tell."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from typing import Any
from zoneinfo import ZoneInfo

from models.errors import InputError
from models.events.columns import needed_columns
from models.events.conventions import joined_time
from models.events.expressions import Document, is_expression
from models.events.kinds import EventKind
from models.events.mapping import RecordMapper
from models.events.records import PREFERENCE_FIELDS
from models.events.settings import EventSettings
from models.events.sides import SideWords
from models.events.times import date_order_of, seconds
from models.tables.headings import Columns
from models.tables.numbers import has_decimal_comma, number
from models.tables.reader import Row, Table

_TIMES = ("at", "published_at", "updated_at", "until")
_NUMBERS = ("quantity", "price", "value", "ratio")
_IDS = ("user_id", "id", "article_id")
_WORDS = ("symbol", "to", "title", "quantity")  # NA and NULL are tickers, and no unknown quantity is blank.
_DASHES = ("", "-", "--", "—")
_BLANKS = (*_DASHES, "n/a", "#n/a", "na", "nan", "nat", "null", "none", "\\n")
_TOTAL = re.compile(r"#.*|(?:.* )?(?:sub)?totals?:?|合计.*|总计.*|小计.*", re.IGNORECASE)
_TWO_READINGS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_ZONE_IN_HEADING = re.compile(r"\b(?:UTC|GMT)(?:[-+][0-9:]+)?|\b[ECP][SD]?T\b")


class TableRows:
    def __init__(self, table: Table, columns: Columns, kind: EventKind, settings: EventSettings) -> None:
        self.table, self.columns = table, columns
        self.notes: list[tuple[int | None, str]] = []
        self._header = header = table.header.cells
        self._needed = [group.split() for group in needed_columns(kind)]
        self._zone = ZoneInfo(settings.time_zone)
        self._require_one_column_each()
        self._plain_columns = [
            (name, found, _DASHES if name in (*_WORDS, *PREFERENCE_FIELDS) else _BLANKS)
            for name, found in columns.items()
            if found
        ]
        self._readers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(_TIMES, self.time),
            **dict.fromkeys(_NUMBERS, lambda text: number(text, self._decimal_comma)),
        }
        computed = {name: path for name, path in settings.paths(kind).items() if is_expression(path)}
        # A row has its cells under our names for the plain fields, and under its own for the expressions.
        paths = {name: computed.get(name, name) if not found else name for name, found in columns.items()}
        paths |= {name: "" for name in kind.fields if name not in columns and name != "retracted"}
        self._mapper = RecordMapper(kind, paths, SideWords(settings.sides))
        self._blank: Document = dict.fromkeys(
            (*kind.fields, "symbol", "quantity") if kind.name == "positions" else kind.fields
        )
        self._date_order = settings.date_order or date_order_of(self._cells_of(_TIMES))
        self._decimal_comma: bool = self._has_decimal_comma(settings.decimal_mark)
        times = " ".join(header[found[0]] for name, found in columns.items() if name in _TIMES and found)
        self._zone_of_column = zone[0] if (zone := _ZONE_IN_HEADING.search(times)) else ""

    def __iter__(self) -> Iterator[tuple[Row, Document | None]]:
        """Each row with its fields, or with None if the mapping skips it. Notes and totals are left out."""
        for row in self.table.rows:
            try:
                cells = self._named_cells(row)
                if self._is_note(row, cells):
                    self.skip(row)
                    continue
                if any(row.cells[len(self._header) :]):
                    raise InputError(
                        "more cells than the header has; quote any cell that holds the separator"
                    )
                theirs = dict(zip(self._header, row.cells, strict=False)) | cells
                ours = self._mapper.fields(theirs)
                yield row, None if ours is None else self._blank | self._typed(ours)
            except InputError as error:
                raise InputError(f"line {row.line}: {error}") from None

    def skip(self, row: Row) -> None:
        self.notes.append((row.line, f"skipped as a note or a total: {next(filter(None, row.cells))[:40]!r}"))

    def time(self, text: str) -> float:
        if self._zone_of_column and ":" in text:
            with suppress(InputError):  # Then the cell names a zone itself.
                return seconds(f"{text} {self._zone_of_column}", self._zone, self._date_order)
        return seconds(text, self._zone, self._date_order)

    def _named_cells(self, row: Row) -> Document:
        texts = row.cells + [""] * (len(self._header) - len(row.cells))
        cells: Document = {}
        for name, found, blanks in self._plain_columns:
            text = texts[found[0]]
            if len(found) > 1 and name in _TIMES:
                text = reduce(joined_time, (texts[position] for position in found))
            elif not text and name == "symbol":  # A bond or a fund may have only an ISIN.
                text = next(filter(None, (texts[position] for position in found)), "")
            if len(text) > 4 or text.lower() not in blanks:
                cells[name] = text
            elif name == "symbol":
                cells[name] = ""
            elif name in PREFERENCE_FIELDS:
                cells[name] = None  # A blank cell must not clear what the user has set.
        return cells

    def _is_note(self, row: Row, cells: Document) -> bool:
        filled = list(filter(None, row.cells))
        if len(filled) > 1 and filled[0][0].isalnum() and not _TOTAL.fullmatch(filled[0]):
            return False
        if not any(re.search(r"\w", cell) for cell in filled) or filled[0].startswith(("# ", "```")):
            return True
        if len(self._needed) == 1:  # A control that lacks its subject must not pass for a note.
            return bool(_TOTAL.fullmatch(filled[0]))
        if len(filled) == 1:
            return not re.fullmatch(r"[A-Z0-9][-./A-Z0-9]{0,11}", cells.get("symbol", ""))
        if all(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in filled):  # A row of units.
            return True
        is_whole = all(any(cells.get(name) for name in group) for group in self._needed)
        return bool(_TOTAL.fullmatch(filled[0])) and not (is_whole and filled[0].isupper())

    def _typed(self, ours: Document) -> Document:
        """What cannot be read stays as it is, for the decoder to refuse."""
        for name, text in ours.items():
            if not (text and isinstance(text, str)):
                continue
            if name in self._readers:
                with suppress(InputError):
                    ours[name] = self._readers[name](text)
            elif ("." in text or "," in text) and name in (*_IDS, "symbol"):
                if re.fullmatch(r"[0-9][.,][0-9]+[Ee]\+[0-9]+", text):
                    raise InputError(f"{name}: a spreadsheet has rounded it; export that column as text")
                if text.endswith(".0") and text[:-2].isdecimal():
                    ours[name] = text[:-2]  # A data frame with gaps writes 7.0.
        return ours

    def _cells_of(self, names: tuple[str, ...]) -> Iterator[str]:
        positions = [position for name in names for position in self.columns.get(name, ())]
        return (row.cells[at] for row in self.table.rows for at in positions if at < len(row.cells))

    def _has_decimal_comma(self, configured: str | None) -> bool:
        if configured:
            return configured == ","
        shown = has_decimal_comma(self._cells_of(_NUMBERS))
        # Spreadsheets part cells with semicolons where the decimal mark is a comma.
        if shown is None and "semicolons" in self.table.form:
            shown = has_decimal_comma(cell for row in self.table.rows for cell in row.cells)
            if shown is None and any(map(_TWO_READINGS.fullmatch, self._cells_of(_NUMBERS))):
                raise InputError(
                    'a number such as 1.200 has two readings; set [events] decimal_mark to "." or ","'
                )
        return bool(shown)

    def _require_one_column_each(self) -> None:
        for name, found in self.columns.items():
            for twin in (other for other in found[1:] if self._header[other] == self._header[found[0]]):
                rows = (row.cells for row in self.table.rows if len(row.cells) > twin)
                if any(cells[twin] != cells[found[0]] for cells in rows):
                    raise InputError(
                        f"two columns are headed {self._header[twin]!r}; keep the one that is the {name}"
                    )
