"""The small fields of a record, each as producers write it. Errors never quote a value."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_64_hexdigest

from models.errors import InputError
from models.events.records import MAX_ID_LENGTH
from models.tables.numbers import number

_MAX_MONEY = 1e30
_MAX_EXACT_FLOAT = 2.0**53
_MAX_INTEGER_ID = 10**MAX_ID_LENGTH
_MAX_HEADLINE = 120
# A space parts two tickers, except in "NASDAQ: AAPL", "AAPL US Equity" and "700 HK".
_TICKER = re.compile(
    r"[0-9]+ (?:HK|CH|C[12]|J[PT]|K[SPQ]|TT)\b(?: Equity\b)?"
    r"|[^\s,;|，；、:]+(?:: ?[^\s,;|，；、]+| [A-Z][A-Z0-9] Equity\b| US\b)?",
    re.IGNORECASE,
)
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
_FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "none", ""), False)
_BLOCK_TAG = re.compile(r"</?(?:p|div|br|li|t[dhr]|h[1-6])\b", re.IGNORECASE)
_HEADLINE = re.compile(r"【(.{4,}?)】|(.+?)(?:[。！？]|(?<=[a-z]{5})[.!?] (?=[A-Z])|$)")


def id_of(value: str | float | None, field: str) -> str:
    if isinstance(value, str):
        if value and not value.isspace():
            return value
    elif value is not None:
        # A table with gaps turns a column of ids into floats, so 7.0 is 7.
        limit = _MAX_INTEGER_ID if isinstance(value, int) else _MAX_EXACT_FLOAT
        if abs(value) < limit and value == int(value):
            return str(int(value))
        raise InputError(f"{field}: a numeric id must be whole and exact; send it as a string")
    raise InputError(f"{field}: missing or empty")


def story_id(ours: Mapping[str, Any]) -> str:
    """For a story that has none: from its link, or else from its time and its words."""
    words = ours.get("title") or ours.get("body")
    return xxh3_64_hexdigest(str(ours.get("url") or (ours.get("published_at"), words)).encode())


def flag_of(value: bool | float | str | None, field: str) -> bool:
    if (flag := _FLAGS.get(str(value).strip().lower())) is None:
        raise InputError(f"{field}: not true or false")
    return flag


def word_of(hint: Any) -> str:
    return hint.strip().lower()[:35] if isinstance(hint, str) else ""


def money_of(hint: Any, decimal_comma: bool = False) -> float | None:
    try:
        amount = abs(number(hint, decimal_comma) if isinstance(hint, str) else float(hint))
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 < amount < _MAX_MONEY else None


def tickers_of(value: list[Any] | str | float, symbol_of: Callable[[str], str]) -> tuple[str, ...]:
    """Tickers are only hints to the linker: a story is not lost for one that cannot be read."""
    if isinstance(value, str):
        value = _TICKER.findall(re.sub(r"""[\[\]'"]""", "", value))  # Also a list that was printed as text.
    symbols = []
    for ticker in value if isinstance(value, list) else [value]:
        if isinstance(ticker, dict):
            ticker = ticker.get("symbol") or ticker.get("ticker")
        if isinstance(ticker, float) and ticker.is_integer():
            ticker = int(ticker)
        if ticker and type(ticker) in (str, int):
            with suppress(InputError):
                symbols.append(symbol_of(str(ticker)))
    return tuple(dict.fromkeys(symbols))


def items_of(value: list[Any] | str, field: str, most: int) -> list[Any]:
    """A table's cell has a list as JSON, or its items between commas or semicolons."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = msgspec.json.decode(value, type=list[str | int])
        except msgspec.DecodeError:
            raise InputError(f"{field}: starts like a list, but is not one in JSON") from None
    items = value if isinstance(value, list) else list(filter(None, map(str.strip, re.split("[,;]", value))))
    if len(items) > most:
        raise InputError(f"{field}: more than {most}")
    return items


def text_of_html(html: str) -> str:
    if "<" in html or "&" in html:
        page = LexborHTMLParser(_BLOCK_TAG.sub(r" \g<0>", html))
        page.strip_tags(["script", "style"])
        html = page.text()
    return " ".join(html.split())


def headline_of(body: str) -> str:
    """For a flash with no title: its opening in brackets, or else its first sentence."""
    opening = _HEADLINE.match(text_of_html(body[:5000]))
    headline = opening[1] or opening[2] if opening else ""
    return headline if len(headline) <= _MAX_HEADLINE else headline[: _MAX_HEADLINE - 1].rstrip() + "…"
