"""Tables that programs write: Parquet and JSON. Their first row is the names of their fields."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec

from models.errors import InputError
from models.tables.rows import Row, filled_rows

PARQUET_MARK = b"PAR1"
_MAX_CELLS = 50_000_000  # Parquet packs so well that its size in bytes is no limit.


def parquet_rows(data: bytes) -> list[Row]:
    import polars  # Slow to import, and most tables are text.

    try:
        scan = polars.scan_parquet(io.BytesIO(data))
        if scan.select(polars.len()).collect().item() * len(scan.collect_schema()) > _MAX_CELLS:
            raise InputError(f"the file has over {_MAX_CELLS:,} cells")
        frame = scan.collect()
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError) as error:
        raise InputError(f"not a Parquet file that can be read ({str(error).splitlines()[0]})") from None
    return _rows(frame.columns, frame.iter_rows())


def json_rows(text: str) -> list[Row] | None:
    """Objects in a list or under any keys, or the SEC's `fields` and `data`. None if it is not JSON."""
    try:
        document = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        if re.match(r'\s*(\[\s*)?\{\s*"', text):
            raise InputError(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
        return None
    match document:
        case {"fields": [*names], "data": [*rows]} if all(isinstance(row, list) for row in rows):
            return _rows(names, rows)
        case dict():
            lists = [value for value in document.values() if isinstance(value, list)]
            document = lists[0] if len(lists) == 1 else list(document.values())
    if not all(isinstance(item, dict) for item in document):
        raise InputError("the JSON is not a list of objects")
    names = list(dict.fromkeys(chain.from_iterable(document)))
    if len(names) * len(document) > _MAX_CELLS:
        raise InputError(f"the file has over {_MAX_CELLS:,} cells")
    return _rows(names, ([item.get(name) for name in names] for item in document))


def _rows(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Row]:
    return filled_rows(enumerate(chain([names], (list(map(_cell, row)) for row in rows)), start=1))


def _cell(value: Any) -> object:
    """Words in a list are joined as they would be typed. Anything else that is nested becomes JSON."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ";".join(value)
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    return "" if value is None or value != value else value  # NaN is a data frame's blank.
