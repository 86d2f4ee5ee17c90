"""Rows of text from a table, however it was saved: as text, a workbook, a web page, Parquet or JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from models.errors import InputError
from models.tables.delimited import delimited_rows
from models.tables.rows import TITLE_ROWS, IsHeader, Row, filled_rows, header_index
from models.tables.structured import PARQUET_MARK, json_rows, parquet_rows
from models.tables.text import decode_text
from models.tables.workbook import WORKBOOK_MARKS, workbook_rows

__all__ = ["IsHeader", "NoHeader", "Row", "Table", "read_bytes", "read_rows", "read_table"]

MAX_FILE_BYTES = 64 << 20


@dataclass(frozen=True)
class Table:
    form: str  # How it was stored, in words.
    header: Row
    rows: list[Row]  # Those below the header, without blank ones and repeats of the header.
    titles: list[Row]  # Those above it.


class NoHeader(InputError):
    """No row near the top names the columns that the caller needs."""

    def __init__(self, rows: Sequence[Row]) -> None:
        widest = max(rows[:TITLE_ROWS], key=lambda row: sum(map(bool, row.cells)), default=None)
        found = f"line {widest.line} has {[cell[:30] for cell in widest.cells[:12]]}" if widest else None
        super().__init__(found or "the file is empty")


def read_table(path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None = None) -> Table:
    form, rows = read_rows(path, is_header, encoding, sheet)
    start = header_index(rows, is_header)
    if start is None:
        raise NoHeader(rows)
    header = rows[start]
    return Table(form, header, [row for row in rows[start + 1 :] if row.cells != header.cells], rows[:start])


def read_rows(
    path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None = None
) -> tuple[str, list[Row]]:
    """How the file was stored, and every row that is not blank. A header only helps to find them.

    The content tells the format, since brokers export text and web pages under the name .xls.
    """
    data = read_bytes(path)
    if data.startswith(WORKBOOK_MARKS):
        return workbook_rows(data, sheet, is_header)
    if data.startswith(PARQUET_MARK):
        return "Parquet", parquet_rows(data)
    text, encoding = decode_text(data, encoding)
    first = text.lstrip()[:1]
    if first in ("{", "[") and (rows := json_rows(text)) is not None:
        return "JSON", rows
    form, rows = _page_rows(text) if first == "<" else delimited_rows(text, is_header)
    return f"{form}, {encoding}", rows


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def _page_rows(text: str) -> tuple[str, list[Row]]:
    rows = ([cell.text() for cell in row.css("th, td")] for row in LexborHTMLParser(text).css("tr"))
    return "web page", filled_rows(enumerate(rows, start=1))
