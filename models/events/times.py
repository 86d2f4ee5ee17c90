"""Times as producers write them: RFC 3339, RFC 2822, and Unix seconds or milliseconds."""

import re
from datetime import UTC, datetime, tzinfo
from email.utils import parsedate_to_datetime

from models.errors import InputError

# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11
_LONGEST = 80

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_COMPACT = re.compile(r"(20[0-9]{6})([0-9]{6})?")  # 20260302 or 20260302093000
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})(?:[T ]([0-9]{1,2})(:.*))?")
_LEAP_SECOND = re.compile(r"(?<=[0-9]:[0-9]{2}):60")
_RFC_2822 = re.compile(
    r"(?:[A-Z]{3,9}, ?)?[0-9]{1,2} [A-Z]{3,9} [0-9]{2,4} [0-9]{1,2}(?::[0-9]{2}){1,2}"
    r"(?: (?P<zone>[+-][0-9]{4}|UTC?|GMT|Z|[ECMP][SD]T))?(?: \(.*\))?"
)


def seconds(value: str | float, zone: tzinfo) -> float:
    """Unix seconds. `zone` is for a time that names none."""
    if isinstance(value, str):
        value = _from_text(value, zone)
    elif value >= _MILLISECONDS_FROM:
        value = min(value, 1e18) / 1000  # JSON's integers can be too large for a float.
    if not value >= 0:
        raise InputError("an impossible time, before 1970 or not a number")
    return float(value)


def _from_text(text: str, zone: tzinfo) -> float:
    try:
        # The quick way is kept from bare digits, some of which Python would take for a date.
        moment = datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        moment = None
    if moment is None:
        text = " ".join(text[:_LONGEST].upper().split())
        if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
            return seconds(float(text), zone)
        try:
            moment = _from_looser_text(_LEAP_SECOND.sub(":59", text))
        except ValueError:
            raise InputError("not a time in RFC 3339, RFC 2822, or Unix seconds or milliseconds") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def _from_looser_text(text: str) -> datetime:
    if mail := _RFC_2822.fullmatch(text):
        moment = parsedate_to_datetime(text)
        # Python reads -0000 as "no zone", but the RFC means universal time by it.
        return moment.replace(tzinfo=UTC) if mail["zone"] == "-0000" else moment
    if compact := _COMPACT.fullmatch(text):
        return datetime.fromisoformat("T".join(filter(None, compact.groups())))
    if year_first := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = year_first.groups()
        clock = re.sub("UTC$|GMT$", "Z", (rest or "").replace(" ", ""))
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour or '':0>2}{clock}")
    raise ValueError


def rfc3339(moment: float) -> str:
    """To the millisecond, in UTC."""
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
