"""Tables saved as text, with any separator."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from models.errors import InputError
from models.tables.rows import TITLE_ROWS, IsHeader, Row, cell_text, filled_rows, header_index

_TITLE_CHARACTERS = 50_000
_MAX_CELL_CHARACTERS = 512 << 10  # A story's body may be a cell.
_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", "，": "full-width commas"}


def delimited_rows(text: str, is_header: IsHeader) -> tuple[str, list[Row]]:
    """The right separator is the one that gives a header."""
    top = list(islice(io.StringIO(text[:_TITLE_CHARACTERS], newline=None), TITLE_ROWS))

    def merit(separator: str) -> tuple[bool, int]:
        lines = [[cell_text(cell).strip('"') for cell in line.split(separator)] for line in top]
        return any(map(is_header, lines)), sum(map(len, lines))

    separator = max(_SEPARATORS, key=merit)
    text = re.sub(f'" +(?=[{separator}\\r\\n]|$)', '"', text)  # Columns that were aligned by hand.
    rows = filled_rows(_split(text, separator))
    if separator == "\t" and (start := header_index(rows, is_header)) is not None:
        rows[start:] = _without_padding(rows[start:])
    return f"text with {_SEPARATORS[separator]}", rows


def _split(text: str, separator: str) -> Iterator[tuple[int, Sequence[object]]]:
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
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


def _without_padding(rows: list[Row]) -> list[Row]:
    """Trading terminals line their columns up with extra tabs, more after a short cell than a long one.

    Then most rows have a value for each heading, but not beneath it. The first row is the header.
    """
    named = _filled_positions(rows[0])
    full = [found for found in map(_filled_positions, rows[1:]) if len(found) == len(named)]
    if all(found == named for found in full) or 2 * len(full) < len(rows) - 1:
        return rows
    squeezed = [Row(line, list(filter(None, cells))) for line, cells in rows]
    for line, cells in squeezed:
        if 2 < len(cells) < len(named):  # Shorter rows are notes and totals.
            raise InputError(
                f"the columns are padded with tabs, and line {line} lacks a value, so its columns are unclear"
            )
    return squeezed


def _filled_positions(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row.cells) if cell]
