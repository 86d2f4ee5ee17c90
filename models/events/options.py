"""Listed options, known by the OCC's code without its padding: AAPL260320C00150000."""

import re
from datetime import date
from typing import NamedTuple

_ROOT = r"(?P<root>[A-Z]{1,6}[0-9]?)"
_SERIES = r"(?P<year>[0-9]{2})(?P<month>0[1-9]|1[0-2])(?P<day>[0-3][0-9])(?P<right>[CP])"
_STRIKE = r"(?P<strike>[0-9]{1,5}(?:\.[0-9]{1,3})?)"
_OPTIONS = [
    re.compile(rf"(?:O:|[.-])?{_ROOT} ?{_SERIES}(?P<thousandths>[0-9]{{8}})"),  # The OCC's own.
    re.compile(rf"US\.{_ROOT}{_SERIES}(?P<thousandths>[0-9]{{3,8}})"),
    re.compile(rf"[.-]?{_ROOT}{_SERIES}{_STRIKE}"),
    re.compile(
        rf"{_ROOT} (?P<month>0[1-9]|1[0-2])/(?P<day>[0-3][0-9])/20(?P<year>[0-9]{{2}}) "
        rf"{_STRIKE} (?P<right>[CP])"
    ),
]


class Option(NamedTuple):
    underlying: str  # The root, which has no mark before a share class: BRKB.
    expiry: date


def option_of(symbol: str) -> Option | None:
    """For a canonical symbol. A digit after the root marks a contract that was adjusted, as for a split."""
    match = _OPTIONS[0].fullmatch(symbol)
    if not match:
        return None
    try:
        expiry = date(2000 + int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        return None
    return Option(match["root"].rstrip("0123456789"), expiry)


def option_code(symbol: str) -> str | None:
    """The canonical code, from any broker's: root, expiry, C or P, and the strike in thousandths."""
    for form in _OPTIONS if len(symbol) > 8 else ():
        if match := form.fullmatch(symbol):
            part = match.groupdict()
            strike = int(part.get("thousandths") or round(float(part["strike"]) * 1000))
            return f"{part['root']}{part['year']}{part['month']}{part['day']}{part['right']}{strike:08d}"
    return None
