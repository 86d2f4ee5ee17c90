"""Times as producers write them: RFC 3339, RFC 2822, Unix time, and the forms of FIX and of brokers."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from models.errors import InputError

DateOrder = Literal["dmy", "mdy"]

_LONGEST = 80
# Unix time's size tells its unit: each of these is 1973 in its own unit, and 5138 in the one before.
_UNITS_A_SECOND = ((1e17, 1e9), (1e14, 1e6), (1e11, 1e3))
_NOT_UNIX_TIME = (1e4, 1e8)  # Dates of other kinds look like this. Less is a toy clock, as in examples.

_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTH_NUMBERS = {name[:n]: i for i, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
_ZONES = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}
_HOURS_AHEAD = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6}
_HOURS_AHEAD |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "HKT": 8, "SGT": 8}  # CST has several meanings.

_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_DOTNET = re.compile(r"/Date\(([0-9]+)(?:[+-][0-9]{4})?\)/")
_COMPACT = re.compile(r"((?:19[7-9]|20[0-9])[0-9][01][0-9][0-3][0-9])([0-9]{4}|[0-9]{6}|[0-9]{9})?")
_FIX = re.compile(r"[0-9]{8}-[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?")
_RFC_2822 = re.compile(
    r"(?:[A-Z]{3,9}, ?)?[0-9]{1,2} [A-Z]{3,9} [0-9]{2,4} [0-9]{1,2}(?::[0-9]{2}){1,2}"
    r"(?: (?P<zone>[+-][0-9]{4}|UTC?|GMT|Z|[ECMP][SD]T))?(?: \(.*\))?"
)
_CLOCK = (
    r"(?:(?P<h>[0-9]{1,2})[:时](?P<m>[0-9]{2})(?:[:分](?P<s>[0-9]{2})秒?|分)?|(?P<digits>[0-9]{4,6}))"
    r"(?:[.,](?P<fraction>[0-9]+))?(?: ?(?P<half>[AP])M)? ?(?P<zone>[-+A-Z][-+:/\w]*)??(?:\[[\w/]+\])?"
)
_YEAR_LAST = r"(?P<first>[0-9]{1,2})(?P<mark>[-/.])(?P<second>[0-9]{1,2})(?P=mark)(?P<year>[0-9]{4}|[0-9]{2})"
_DATES = (
    r"(?P<year>[0-9]{4})[-/.年](?P<month>[0-9]{1,2})[-/.月](?P<day>[0-9]{1,2})(?:日|(?![0-9]))",
    r"(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})(?![0-9])",
    rf"{_YEAR_LAST}(?![0-9])",
    r"(?P<day>[0-9]{1,2})[- /]?(?P<month>[A-Z]{3,9})[- /,]{0,2}(?P<year>[0-9]{4}|[0-9]{2})(?![0-9])",
    r"(?P<month>[A-Z]{3,9})\.?[- /](?P<day>[0-9]{1,2})[- /,]{1,2}(?P<year>[0-9]{4})(?![0-9])",
)
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
_FORMS = [
    re.compile(rf"{_WEEKDAY}{date}(?:(?:[-T;,_ ]|, | AT )?{_CLOCK})?", re.IGNORECASE) for date in _DATES
]
_FORMS += [  # Twitter and C's ctime put the year last.
    re.compile(
        rf"{_WEEKDAY}(?P<month>[A-Z]{{3}}) (?P<day>[0-9]{{1,2}}) {_CLOCK} (?P<year>[0-9]{{4}})", re.IGNORECASE
    )
]
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([0-9]{1,2}):?([0-5][0-9])?")


def seconds(value: str | float, zone: tzinfo, date_order: DateOrder | None = None) -> float:
    """Unix seconds. `zone` is for a time that names none, and `date_order` for a date such as 03/02/2026."""
    if isinstance(value, str):
        value = _from_text(value, zone, date_order)
    elif not 1e8 <= value < 1e11:
        value = _from_number(value, zone)
    if not value >= 0:
        raise InputError("an impossible time, before 1970 or not a number")
    return float(value)


def rfc3339(moment: float) -> str:
    """To the millisecond, in UTC."""
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def date_order_of(cells: Iterable[str]) -> DateOrder | None:
    """The order of day and month in a column, if a day past the 12th shows it."""
    dates = filter(None, map(re.compile(_YEAR_LAST).match, cells))
    orders = {_order_shown(date) for date in dates if len(date["year"]) == 4} - {None}
    return orders.pop() if len(orders) == 1 else None


def _from_number(value: float, zone: tzinfo) -> float:
    if 0 < value < 1e18 and value == int(value) and (compact := _COMPACT.fullmatch(str(int(value)))):
        day, clock = compact.groups("")
        with suppress(InputError):  # Unix milliseconds of the 1970s have as many digits.
            return _from_text(f"{day}T{clock[:6] or '0000'}", zone, None) + int(clock[6:] or 0) / 1000
    if _NOT_UNIX_TIME[0] <= value < _NOT_UNIX_TIME[1]:
        raise InputError(
            "a number too small for Unix time, and no date such as 20260302; "
            "it may be a spreadsheet's day number, or a time of day without its date"
        )
    for smallest, units in _UNITS_A_SECOND:
        if value >= smallest:
            return min(value, 1e21) / units  # JSON's integers can be too large for a float.
    return value


def _from_text(text: str, zone: tzinfo, date_order: DateOrder | None) -> float:
    try:
        # The quick way is kept from bare digits, some of which Python would take for a date.
        moment = datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        moment = None
    if moment is None:
        text = " ".join(unicodedata.normalize("NFKC", text[:_LONGEST]).split())
        text = _DOTNET.sub(r"\1", text).rpartition(" as of ")[2]  # The day it took effect, not its booking.
        if _NUMBER.fullmatch(text):
            return _from_number(float(text) if "." in text else int(text), zone)
        try:
            moment = _from_looser_text(re.sub(r"(?<=[0-9]:[0-9]{2}):60", ":59", text), zone, date_order)
        except InputError:
            raise
        except (ValueError, KeyError, OverflowError):
            raise InputError("not a time such as 2026-03-02T14:30:00Z, or not on the calendar") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def _from_looser_text(text: str, zone: tzinfo, date_order: DateOrder | None) -> datetime:
    if mail := _RFC_2822.fullmatch(text.upper()):
        moment = parsedate_to_datetime(mail[0])
        # Python reads -0000 as "no zone", but the RFC means universal time by it.
        return moment.replace(tzinfo=UTC) if mail["zone"] == "-0000" else moment
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        raise ValueError
    moment = datetime(*_date(match, date_order), *_clock(match))
    if match["zone"]:
        return moment.replace(tzinfo=_zone_named(match["zone"], moment.replace(tzinfo=zone)))
    return moment.replace(tzinfo=UTC if _FIX.fullmatch(text) else zone)  # FIX's timestamps are in UTC.


def _date(match: re.Match[str], date_order: DateOrder | None) -> tuple[int, int, int]:
    year = int(match["year"]) + (2000 if len(match["year"]) == 2 else 0)
    if "first" not in match.groupdict():
        month = match["month"]
        return year, int(month) if month.isdecimal() else _MONTH_NUMBERS[month.upper()], int(match["day"])
    first, second = int(match["first"]), int(match["second"])
    # With a short year, 26/03/02 may also start with the year.
    order = date_order or (_order_shown(match) if len(match["year"]) == 4 else None)
    if order is None and (first != second or len(match["year"]) == 2):
        raise InputError(
            'the day and month could be either way round; set [events] date_order = "dmy" or "mdy"'
        )
    return (year, second, first) if order == "dmy" else (year, first, second)


def _order_shown(date: re.Match[str]) -> DateOrder | None:
    if int(date["second"]) > 12:
        return "mdy"
    return "dmy" if int(date["first"]) > 12 or date["mark"] == "." else None


def _clock(match: re.Match[str]) -> tuple[int, int, int, int]:
    if digits := match["digits"]:
        digits = digits.zfill(6) if len(digits) > 4 else f"{digits}00"  # As a number, 093000 loses its zero.
        hour, minute, second = int(digits[:2]), int(digits[2:4]), int(digits[4:])
    else:
        hour, minute, second = (int(match[part] or 0) for part in "hms")
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] in "Pp" else 0)
    return hour, minute, second, int((match["fraction"] or "")[:6].ljust(6, "0"))


def _zone_named(name: str, local: datetime) -> tzinfo | None:
    """`local` is the same reading of the clock in the configured zone, whose own abbreviation is known."""
    upper = name.upper()
    if upper == local.tzname():
        return local.tzinfo
    if upper in _HOURS_AHEAD:
        return timezone(timedelta(hours=_HOURS_AHEAD[upper]))
    if offset := _OFFSET.fullmatch(upper):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    if upper in _ZONES or "/" in name:
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(_ZONES.get(upper, name))
    raise InputError("the name of its zone is unknown or has several meanings; set [events] time_zone to it")
