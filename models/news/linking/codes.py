"""Symbols in running text: $AAPL, NYSE:XOM, AAPL.O, 600519.SH, (600519) and bare tickers."""

import re
from collections.abc import Callable, Iterator, Mapping

from models.errors import InputError
from models.events.symbols import canonical, market_named
from models.news.linking.chinese.context import cue_after
from models.news.names import Candidate, Name

MARKED = 8.0  # The score of a symbol that is marked as one.

_SYMBOL = re.compile(
    r"(?=[$A-Z0-9bhs])(?<![A-Za-z0-9&])"
    r"(?:\$[A-Za-z]{1,6}(?:[./-][A-Za-z]{1,2})?"
    r"|\$?(?i:s[hz]|bj|hk)?[0-9]{4,6}(?:\.[A-Za-z]{2,4})?"
    r"|[A-Z]{1,6}(?:[ab]?\.[A-Z]{1,2}|[/-][A-C])?)"
    r"(?![A-Za-z0-9&])"
)
_LABEL = re.compile(r"(?:([A-Za-z]+(?: (?:American|Arca|MKT|G[SM]))?)|([\u4e00-\u9fff]{2,4})) ?: ?$")
_CODE_LABELS = ("代码", "代号", "ticker", "symbol", "code")
_CODE_IS = re.compile(r'(?:代码|股票)[仍为是:" ]*$')
_NOT_A_STOCK = re.compile(r"(?:指数?|基金|ETF|LOF|混合|债券?|联接|邮编|编号|电话)[AC]?[(:]?$")
_DECIMAL_POINT = re.compile(r"\d[.,]\d")
_INITIAL = re.compile(r"(?<![\w'])(?!of |and |the |for )\w")


def find_codes(text: str, tickers: Mapping[str, Name]) -> Iterator[Candidate]:
    """`tickers` has each symbol of the master, as the name that it is when it stands bare."""
    return _codes(text, tickers.get)


def find_any_codes(text: str) -> Iterator[Candidate]:
    """Whether or not the master has them. Each has its symbol in the place of an entity."""
    return _codes(text, lambda symbol: Name(symbol, (symbol,), "ticker", 0.0))


def _codes(text: str, ticker_of: Callable[[str], Name | None]) -> Iterator[Candidate]:
    for match in _SYMBOL.finditer(text):
        start, end = match.span()
        written = match[0]
        label = (
            _LABEL.search(text, max(start - 16, 0), start) if ":" in text[max(start - 2, 0) : start] else None
        )
        market = label and market_named(label[1] or label[2])
        try:
            ticker = ticker_of(canonical(f"{market}:{written}" if market else written))
        except InputError:
            continue
        if ticker is None:
            continue
        bracketed = text[start - 1 : start] in ("(", "[", "<") and text[end : end + 1] in (")", "]", ">", ",")
        labelled = label is not None and label[0].rstrip(": ").lower().endswith(_CODE_LABELS)
        if label and market:
            yield _code(label.start(), end, ticker, MARKED)
        elif labelled or _is_marked(written, bracketed):
            yield _code(start, end, ticker, MARKED)
        elif written.isdigit():
            decimal = _DECIMAL_POINT.search(text, max(start - 2, 0), end + 2)
            if len(written) == 6 and not decimal and not _NOT_A_STOCK.search(text, max(start - 8, 0), start):
                cued = (
                    bracketed or _CODE_IS.search(text, max(start - 8, 0), start) or cue_after(text, end) > 1.9
                )
                yield _code(start, end, ticker, MARKED if cued else -2.0)
        elif label and text[label.start() - 1 : label.start()] == "(":
            continue  # The same letters on some other exchange.
        elif written.isalpha() and (len(written) > 1 or bracketed):
            yield Candidate(
                start, end, ticker, ticker.entities, ticker.prior + _bracket(text, start, written) * bracketed
            )


def _is_marked(written: str, bracketed: bool) -> bool:
    if written.isalpha() or written.lstrip("$").isdigit():  # The second is a price.
        return False
    return written[1] != "." or bracketed  # Outside brackets, U.K is not a Reuters code.


def _bracket(text: str, start: int, letters: str) -> float:
    """Brackets hold a company's ticker, or the initials of whatever was just spelt out."""
    initials = "".join(_INITIAL.findall(text[max(start - 80, 0) : start])).upper()
    return -6.0 if initials.endswith(letters) else 1.5


def _code(start: int, end: int, ticker: Name, score: float) -> Candidate:
    return Candidate(
        start, end, Name(ticker.spelling, ticker.entities, "code", score), ticker.entities, score
    )
