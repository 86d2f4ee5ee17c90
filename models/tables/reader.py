"""Rows of text from a table as people save it: CSV with any separator, a workbook, or a web page."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
from selectolax.lexbor import LexborHTMLParser

from models.errors import InputError
from models.tables.text import decode_text

MAX_FILE_BYTES = 64 << 20
_MAX_UNPACKED_BYTES = 512 << 20
_MAX_COLUMNS = 16_384  # As in Excel.
_TITLE_ROWS, _TITLE_CHARACTERS = 50, 50_000  # How far down the header may be.
_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", "，": "full-width commas"}
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m"  # A terminal's colours.
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]"
)
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([0-9]+)""")  # How spreadsheets are made to keep leading zeros.

IsHeader = Callable[[Sequence[str]], bool]


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    form: str  # How it was stored, in words.
    header: Row
    rows: list[Row]  # Those below the header, without blank ones and repeats of the header.


class NoHeader(InputError):
    """No row near the top names the columns that the caller needs."""

    def __init__(self, rows: Sequence[Row]) -> None:
        widest = max(rows[:_TITLE_ROWS], key=lambda row: sum(map(bool, row.cells)), default=None)
        found = f"line {widest.line} has {[cell[:30] for cell in widest.cells[:12]]}" if widest else None
        super().__init__(found or "the file is empty")


def read_table(path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None = None) -> Table:
    form, rows = read_rows(path, is_header, encoding, sheet)
    start = _header_index(rows, is_header)
    if start is None:
        raise NoHeader(rows)
    header = rows[start]
    return Table(form, header, [row for row in rows[start + 1 :] if row.cells != header.cells])


def read_rows(
    path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None = None
) -> tuple[str, list[Row]]:
    """How the file was stored, and every row that is not blank. A header only helps to find them.

    The content tells the format, since brokers export text and web pages under the name .xls.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    if data.startswith((_ZIP, _OLE)):
        return _from_workbook(data, sheet, is_header)
    text, encoding = decode_text(data, encoding)
    form, rows = _from_page(text) if text.lstrip().startswith("<") else _from_text(text, is_header)
    return f"{form}, {encoding}", rows


def _header_index(rows: Sequence[Row], is_header: IsHeader) -> int | None:
    return next((index for index, row in enumerate(rows[:_TITLE_ROWS]) if is_header(row.cells)), None)


def _from_text(text: str, is_header: IsHeader) -> tuple[str, list[Row]]:
    """The right separator is the one that gives a header."""
    top = list(islice(io.StringIO(text[:_TITLE_CHARACTERS], newline=None), _TITLE_ROWS))

    def merit(separator: str) -> tuple[bool, int]:
        lines = [[_text(cell).strip('"') for cell in line.split(separator)] for line in top]
        return any(map(is_header, lines)), sum(map(len, lines))

    separator = max(_SEPARATORS, key=merit)
    text = re.sub(f'" +(?=[{separator}\\r\\n]|$)', '"', text)  # Columns that were aligned by hand.
    return f"text with {_SEPARATORS[separator]}", _filled(_split(text, separator))


def _split(text: str, separator: str) -> Iterator[tuple[int, Sequence[object]]]:
    # Strict, or else one stray quote would swallow the rest of the list without a word.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a stray quote or an endless cell ({error})") from None


def _from_page(text: str) -> tuple[str, list[Row]]:
    rows = ([cell.text() for cell in row.css("th, td")] for row in LexborHTMLParser(text).css("tr"))
    return "web page", _filled(enumerate(rows, start=1))


def _from_workbook(data: bytes, chosen: str | None, is_header: IsHeader) -> tuple[str, list[Row]]:
    sheets = _sheets(data)
    if chosen is not None:
        if chosen not in sheets:
            raise InputError(f"[master] sheet is {chosen!r}, but the sheets are {list(sheets)}")
        sheets = {chosen: sheets[chosen]}
    lists = [name for name, rows in sheets.items() if _header_index(rows, is_header) is not None]
    if len(lists) > 1:
        raise InputError(
            f"the sheets {lists} each hold a list; keep one, or for securities set [master] sheet"
        )
    name = lists[0] if lists else max(sheets, key=lambda name: len(sheets[name]), default="")
    return f"workbook, sheet {name!r}", sheets.get(name, [])


def _sheets(data: bytes) -> dict[str, list[Row]]:
    try:
        if data.startswith(_ZIP):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if unpacked > _MAX_UNPACKED_BYTES:
                raise InputError(f"the workbook unpacks to over {_MAX_UNPACKED_BYTES >> 20} MiB")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        return {sheet.name: _filled(enumerate(sheet.to_python(skip_empty_area=False), 1)) for sheet in sheets}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"not a workbook that can be read ({error}); save it again, or as CSV") from None


def _filled(rows: Iterator[tuple[int, Sequence[object]]]) -> list[Row]:
    tidied = (Row(line, list(map(_text, cells[:_MAX_COLUMNS]))) for line, cells in rows if any(cells))
    return [row for row in tidied if any(row.cells)]


def _text(cell: object) -> str:
    if isinstance(cell, str) and cell.isalnum():
        return cell
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    # An accent may be saved apart from its letter, and a name must still be one name in both files.
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell))).split())
    kept = _KEPT_AS_TEXT.fullmatch(text)
    return (kept[1] or kept[2] or "") if kept else text
