"""Numbers as statements and spreadsheets print them: 1,200.50, 1.200,50, $1 200, (100) and 100-."""

import re
import unicodedata
from collections.abc import Iterable

from models.errors import InputError

_LONGEST = 60
_CURRENCY = re.compile(
    r"(?:US|HK|[ACRS])?[$€£¥₩₹]|^(?:USD|EUR|GBP|HKD|CNY)|(?:USD|EUR|GBP|HKD|CNY|元|股|SHARES?)$"
)
_NEGATIVE = re.compile(r"\((.*)\)|(.*)-")
# Thousands come in threes, and in India in twos before the last three.
_WITH_POINT = re.compile(r"[-+]?(?:[1-9][0-9]{0,2}(?:(?:[, '][0-9]{2,3})*[, '][0-9]{3})|[0-9]*)(?:\.[0-9]*)?")
_WITH_COMMA = re.compile(r"[-+]?(?:[1-9][0-9]{0,2}(?:[. '][0-9]{3})+|[0-9]+)(?:,[0-9]+)?")
_EXPONENT = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?E[-+]?[0-9]{1,3}")


def number(text: str, decimal_comma: bool = False) -> float:
    """`decimal_comma` settles 1,200 and 1.200. What can be read only one way is read that way.

    The error leaves the text out, since a quantity is private.
    """
    if not decimal_comma and len(text) < _LONGEST and text.replace(".", "", 1).isdecimal():
        return float(text)
    with_point, with_comma = _readings(text)
    first, second = (with_comma, with_point) if decimal_comma else (with_point, with_comma)
    if first is not None:
        return first
    if second is None:
        raise InputError("not a number")
    return second


def has_decimal_comma(cells: Iterable[str]) -> bool | None:
    """What the first cell that can be read only one way shows, or None if there is none."""
    for cell in cells:
        if "," in cell or "." in cell:
            with_point, with_comma = _readings(cell)
            if (with_point is None) != (with_comma is None):
                return with_point is None
    return None


def _readings(text: str) -> tuple[float | None, float | None]:
    """Its value if the decimal mark is a point, and if it is a comma."""
    if len(text) > _LONGEST:
        return None, None
    text = unicodedata.normalize("NFKC", text).upper().replace("−", "-").replace("’", "'")
    text = _CURRENCY.sub("", text.strip()).strip()
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2] or "").strip()
    if _EXPONENT.fullmatch(text):
        value = float(text.replace(",", "."))
        return None if "," in text else value, None if "." in text else value
    if not re.search("[0-9]", text):
        return None, None
    return (
        float(re.sub("[, ']", "", text)) if _WITH_POINT.fullmatch(text) else None,
        float(re.sub("[. ']", "", text).replace(",", ".")) if _WITH_COMMA.fullmatch(text) else None,
    )
