"""One spelling for each symbol: 600519.SH, 0700.HK, AAPL, BRK.B, ALV.DE, ABR.PRD, AAPL260320C00150000."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from models.errors import InputError
from models.events.markets import (
    BY_BLOOMBERG_CODE,
    BY_COUNTRY,
    BY_NAME,
    MAINLAND,
    MARKET_BY_EVERYDAY_NAME,
    MARKETS,
    fits,
)
from models.events.options import option_code

MAX_SYMBOL_LENGTH = 40

# Spellings in which a small letter has a meaning of its own, and the same in capitals.
_REUTERS_CLASS = re.compile(r"^([A-Z]{1,5})([ab])(?=\.[NOA]$)")  # BRKb.N
_SMALL_P_PREFERRED = re.compile(r"^(?!.p$)([A-Z]{1,5})(?:p([A-Z]?)$|_p([a-z]?)(?=$|\.))")  # ABRpD, ABR_pd.N
_TRADING_212 = re.compile(r"^([A-Z0-9]+)([ldpaesm])_EQ$")  # VODl_EQ
_TRADING_212_MARKETS = dict(zip("ldpaesm", ("L", "DE", "PA", "AS", "MC", "SW", "MI"), strict=True))

_REUTERS_AMERICAN = ("O", "OQ", "N", "K", "P", "PK")  # After a dot, these are exchanges and not classes.
_PREFERRED = re.compile(r"([A-Z]{1,5})(?:[$^]|[./ -]PR[. ]?|[/-]P(?=[A-Z]))([A-Z]?)")
_CLASS_MARK = re.compile(r"[./_ ]")
_AMERICAN_CLASS = re.compile(r"([A-Z]{1,6})(?:[./ -]([A-JLMQ-Z])| (W[SIT]|RT))")
_ANY_OTHER = re.compile(r"\^?[A-Z0-9][A-Z0-9.:&_=^/+!-]*")  # RY.TO, ES_F, ^GSPC


class WrittenSymbol(NamedTuple):
    code: str
    market: str | None  # None if the text does not say.


def market_named(name: str) -> str | None:
    """SH, SZ, BJ, CN, HK or US, from a name that a story might give the exchange."""
    return MARKET_BY_EVERYDAY_NAME.get(name.replace(" ", "").upper())


@lru_cache(maxsize=1 << 17)
def canonical(text: str) -> str:
    """The one spelling of a symbol, from its text alone. Bare letters are American, and digits Chinese.

    Errors leave the text out: it may be somebody's holding, and they reach the logs.
    """
    code, market = parse_symbol(text)
    return spelled(code, market or _market_of_bare(code))


def on_markets(text: str, markets: Iterable[str]) -> str | None:
    """The symbol on the first of the markets that could list it. None if it names its own, or fits none."""
    code, own = parse_symbol(text)
    market = None if own else _first_fit(code, markets)
    return spelled(code, market) if market else None


def parse_symbol(text: str) -> WrittenSymbol:
    if len(text) > MAX_SYMBOL_LENGTH:
        raise InputError(f"a symbol has at most {MAX_SYMBOL_LENGTH} characters")
    symbol = _in_capitals(text)
    if option := option_code(symbol):
        return WrittenSymbol(option, "US")
    if preferred := _PREFERRED.fullmatch(symbol):
        return WrittenSymbol(f"{preferred[1]}.PR{preferred[2]}", "US")
    for code, markets in _readings(symbol):
        if markets and (market := _first_fit(code, markets)):
            return WrittenSymbol(code, market)
    if symbol.endswith(".") and symbol[:-1].isalpha():  # London pads its two-letter codes, as in BP.
        return WrittenSymbol(symbol[:-1], "L" if len(symbol) == 3 else None)
    return WrittenSymbol(symbol, None)


def spelled(code: str, market: str | None) -> str:
    if market is None or market == "US":
        symbol = _american(code)
    elif market in MARKETS:
        code, width = _with_dashes(code), MARKETS[market].width
        code = code.lstrip("0").zfill(width) if width and code.isdecimal() else code
        symbol = f"{code}.{_mainland_exchange(code) if market == 'CN' else market}"
    else:
        symbol = f"{code}.{market}"
    if _ANY_OTHER.fullmatch(symbol) and len(symbol) <= MAX_SYMBOL_LENGTH and not symbol.startswith("US."):
        return symbol
    raise InputError("not a symbol such as AAPL, 600519.SH or 0700.HK")


def could_have_lost_zeros(digits: str) -> bool:
    """Only Shenzhen's stock codes start with zeros, and they end at 003999."""
    return not digits.startswith("0") and len(digits) <= 4 and int(digits) < 4000


def _in_capitals(text: str) -> str:
    symbol = " ".join(unicodedata.normalize("NFKC", text).split())
    if not symbol.isupper():
        symbol = _REUTERS_CLASS.sub(r"\1.\2", symbol)
        symbol = _SMALL_P_PREFERRED.sub(r"\1.PR\2\3", symbol)
        symbol = _TRADING_212.sub(lambda match: f"{match[1]}.{_TRADING_212_MARKETS[match[2]]}", symbol)
    # A cashtag may have a dollar at each end. A dollar at the end alone marks a preferred.
    symbol = symbol.strip("$ ") if symbol.startswith("$") else symbol
    return symbol.upper().removesuffix(" EQUITY")


def _readings(symbol: str) -> Iterable[tuple[str, tuple[str, ...]]]:
    """Each way to part the symbol into a code and the markets that the rest may name, likeliest first."""
    if symbol.isalpha() or symbol.isdecimal():
        return
    if symbol.startswith("US."):
        yield symbol[3:], ("US",)
    if symbol.count(":") == 1:
        before, after = (part.strip() for part in symbol.split(":"))
        if after != "US":  # ASX:US is the stock ASX.
            yield after, BY_NAME.get(before.replace(" ", ""), ())
        yield before, BY_BLOOMBERG_CODE.get(after, ()) + BY_NAME.get(after, ())
    if match := re.fullmatch(r"(.+) (\w+)", symbol):
        yield match[1], BY_BLOOMBERG_CODE.get(match[2], ()) + BY_NAME.get(match[2], ())
    if match := re.fullmatch(r"(.+)\.(\w+)", symbol):
        code, suffix = match.groups()
        own = (suffix,) if suffix in MARKETS else ()
        yield code, ("US",) if suffix in _REUTERS_AMERICAN else own + BY_NAME.get(suffix, ())
        if code.isdecimal():
            yield code, BY_COUNTRY.get(suffix, ())
    if match := re.fullmatch(r"(.+)(?:_([A-Z]{2})_EQ|-([A-Z]{2}))", symbol):  # AAPL_US_EQ, AAPL-US
        yield match[1].replace("_", "."), BY_COUNTRY.get(match[2] or match[3], ())
    if match := re.fullmatch(r"([A-Z]+)(\.?)([0-9]+)", symbol):  # SH600519, HK.00700, JP.7203
        name, dot, digits = match.groups()
        chinese = tuple(market for market in BY_NAME.get(name, ()) if market in (*MAINLAND, "CN", "HK"))
        yield digits, chinese + (BY_COUNTRY.get(name, ()) if dot else ())


def _first_fit(code: str, markets: Iterable[str]) -> str | None:
    for market in markets:
        if fits(_american(code) if market == "US" else _with_dashes(code), market):
            return market
    return None


def _with_dashes(code: str) -> str:
    """Outside the US a class follows a dash, as in BT-A.L. London pads short codes, as in BP. and RR/."""
    return _CLASS_MARK.sub("-", code.rstrip("./"))


def _american(code: str) -> str:
    if preferred := _PREFERRED.fullmatch(code):
        return f"{preferred[1]}.PR{preferred[2]}"
    share_class = _AMERICAN_CLASS.fullmatch(code)
    return ".".join(filter(None, share_class.groups())) if share_class else code


def _market_of_bare(code: str) -> str | None:
    if not (code.isascii() and code.isdecimal()) or len(code) > 6:
        return None
    if len(code) == 6 or could_have_lost_zeros(code):
        return "CN"
    return "HK" if code.startswith("0") and len(code) >= 4 else None


def _mainland_exchange(code: str) -> str:
    if code.startswith(("4", "8", "92")):
        return "BJ"
    return "SH" if code.startswith(("5", "6", "7", "9", "11")) else "SZ"
