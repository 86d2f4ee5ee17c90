"""The weights, prices and dates in a table's cells, with errors that quote the cell."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from models.errors import InputError
from models.events.times import date_order_of, seconds
from models.tables.numbers import has_decimal_comma, number

_PERCENT_SIGNS = "%％ "
_TIME_OF_DAY = re.compile(r"[T ] ?[0-9]{1,2}:[0-9]{2}.*|\.0$")
_SHORT_YEAR = re.compile(r"^([0-9]{1,2}/[0-9]{1,2}/)([0-9]{2})$")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def uses_decimal_comma(column: Iterable[str]) -> bool:
    return bool(has_decimal_comma(cell.rstrip(_PERCENT_SIGNS) for cell in column))


def number_in(cell: str, decimal_comma: bool, what: str) -> float:
    """Without its percent sign."""
    try:
        return number(cell.rstrip(_PERCENT_SIGNS), decimal_comma)
    except InputError:
        raise InputError(f"the {what} {cell[:30]!r} is not a number") from None


class DateColumn:
    """Reads the dates of one column. A time of day is dropped: a close belongs to the day as written."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._order = date_order_of(map(_date_part, cells))

    def read(self, cell: str) -> date:
        text = _date_part(cell)
        if len(text) == 5 and text.isdecimal():
            return _SPREADSHEET_EPOCH + timedelta(int(text))
        try:
            return datetime.fromtimestamp(seconds(text, UTC, self._order), UTC).date()
        except (InputError, ValueError, OverflowError) as error:
            cause = str(error).partition(";")[0]  # Its advice is for event files.
            raise InputError(f"the date {cell[:30]!r}: {cause}; write it as YYYY-MM-DD") from None


def _date_part(cell: str) -> str:
    return _SHORT_YEAR.sub(r"\g<1>20\2", _TIME_OF_DAY.sub("", cell))
