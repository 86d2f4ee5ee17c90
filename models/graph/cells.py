"""Numbers and dates in a table, where only the whole column tells how they are written."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from models.errors import InputError

_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"(?:^|[^0-9])0,[0-9]|[0-9],(?![0-9]{3}\b)[0-9]+[^0-9.,]*$|\.[0-9]{3},[0-9]")
_UNITS = re.compile(r"^(?:[A-Z]{0,3}[$€£¥￥]|[A-Z]{3} )|[%％€元]$| [A-Z]{3}$|[ '’]")

_TIME_OF_DAY = re.compile(r"[T ] ?[0-9]{1,2}:[0-9]{2}.*|\.0$")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2(?:[0-9]{2}){1,2}")
_NAMED_MONTH = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d %b %y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def has_decimal_comma(column: Iterable[str]) -> bool:
    """Whether some cell has a comma that cannot be a thousands separator."""
    return any("," in cell and _DECIMAL_COMMA.search(cell) for cell in column)


def number_in(cell: str, decimal_comma: bool, what: str) -> float:
    """Without its currency or percent sign. 1,250 is over a thousand, unless there is a `decimal_comma`."""
    text = _UNITS.sub("", cell).replace("−", "-")
    if "," in text:
        is_thousands = not decimal_comma and _THOUSANDS.fullmatch(text)
        text = text.replace(",", "") if is_thousands else text.replace(".", "").replace(",", ".")
    try:
        return float(text)
    except ValueError:
        raise InputError(f"the {what} {cell[:30]!r} is not a number") from None


class DateColumn:
    """Reads the dates of one column. A time of day is dropped: a close belongs to the day as written."""

    def __init__(self, cells: Iterable[str]) -> None:
        dates = [found for cell in cells if (found := _YEAR_LAST.fullmatch(_TIME_OF_DAY.sub("", cell)))]
        day_first = any(int(found[1]) > 12 or found[2] == "." for found in dates)
        month_first = any(int(found[3]) > 12 for found in dates)
        self._order = None if day_first == month_first else "%d %m" if day_first else "%m %d"

    def read(self, cell: str) -> date:
        text = _TIME_OF_DAY.sub("", cell)
        if len(text) == 5 and text.isdecimal():
            return _SPREADSHEET_EPOCH + timedelta(int(text))
        forms: tuple[str, ...] = ("%Y %m %d", *_NAMED_MONTH, *(["%Y%m%d"] * (len(text) == 8)))
        if _YEAR_LAST.fullmatch(text):
            if not self._order:
                raise InputError(f"the date {cell!r} may have its day or its month first; write YYYY-MM-DD")
            forms = (f"{self._order} %Y", f"{self._order} %y")
        for form in forms:
            with suppress(ValueError):
                return datetime.strptime(re.sub("[-/., 年月日]+", " ", text).strip(), form).date()
        raise InputError(f"the date {cell[:30]!r} is not one such as 2024-03-01")
