"""The rows of a table, with each cell as tidy text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

TITLE_ROWS = 50  # How far down the header may be.
_MAX_COLUMNS = 16_384  # As in Excel.
_IS_TIDY = re.compile(r"[-+\w][-+.:/\w]*|", re.ASCII).fullmatch
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m"  # A terminal's colours.
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]"
)
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([0-9]+)""")  # How spreadsheets are made to keep leading zeros.

IsHeader = Callable[[Sequence[str]], bool]


class Row(NamedTuple):
    line: int
    cells: list[str]


def header_index(rows: Sequence[Row], is_header: IsHeader) -> int | None:
    return next((index for index, row in enumerate(rows[:TITLE_ROWS]) if is_header(row.cells)), None)


def filled_rows(rows: Iterable[tuple[int, Sequence[object]]]) -> list[Row]:
    tidied = (Row(line, list(map(cell_text, cells[:_MAX_COLUMNS]))) for line, cells in rows if any(cells))
    return [row for row in tidied if any(row.cells)]


def cell_text(cell: object) -> str:
    if isinstance(cell, str) and (cell.isalnum() or _IS_TIDY(cell)):
        return cell
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:  # Beyond that, digits are lost.
        cell = int(cell)
    # An accent may be saved apart from its letter, and a name must still be one name in both files.
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell))).split())
    kept = _KEPT_AS_TEXT.fullmatch(text)
    return (kept[1] or kept[2] or "") if kept else text
