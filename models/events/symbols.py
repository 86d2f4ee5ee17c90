"""One spelling for each symbol: 600519.SH, 0700.HK, AAPL, BRK.B."""

import re
import unicodedata
from functools import lru_cache

from models.errors import InputError

MAX_SYMBOL_LENGTH = 40

_MARKET_NAMES = {
    "SH": "SH SS SSE SHA SHH SHSE XSHG CG SHANGHAI 上海 沪市 沪A 上交所 上海证券交易所",
    "SZ": "SZ SZSE SHE SHZ XSHE CS SHENZHEN 深圳 深市 深A 深交所 深圳证券交易所",
    "BJ": "BJ BJSE BJS BEIJING 北京 北交所 北京证券交易所",
    "CN": "CN CH",  # The mainland: the code itself tells which exchange.
    "HK": "HK HKEX HKG HKSE SEHK XHKG HONGKONG 香港 港股 港交所 香港联交所",
    "US": "US NASDAQ NASDAQGS NASDAQGM NASDAQCM NYSE AMEX ARCA NYSEARCA NYSEMKT NYSEAMERICAN BATS CBOE "
    "OTC OTCMKTS XNAS XNYS 纳斯达克 纽交所 美股",
}
_MARKETS = {name: market for market, names in _MARKET_NAMES.items() for name in names.split()}

_TERMINAL_FORM = re.compile(r"(\S+) ([A-Z]{1,2})(?: EQUITY)?")  # AAPL US Equity, 700 HK, BRK B
_NUMBERED = re.compile(r"(?:([A-Z]+)[.:]?)?([0-9]{1,6})(?:[.:]([A-Z]+))?")
# After a dot, O, N and K name Reuters' exchanges and not a share class.
_AMERICAN = re.compile(r"([A-Z]{1,6})(?:[./-]([A-JLMP-Z]))?(?:\.(?:O|OQ|N|K|US))?")
_REUTERS_CLASS = re.compile(r"^([A-Z]{1,5})([ab])(?=\.[NO]$)")  # BRKb.N
_ANY_OTHER = re.compile(r"\^?[A-Z0-9][A-Z0-9.:&_=^/+!-]*")  # RY.TO, ES_F, ^GSPC


def market_named(name: str) -> str | None:
    """SH, SZ, BJ, CN, HK or US, from any usual name of the exchange."""
    return _MARKETS.get(name.replace(" ", "").upper())


@lru_cache(maxsize=1 << 17)
def canonical(text: str) -> str:
    """The one spelling of a symbol. It needs no master, so a stock that lists tomorrow is kept today.

    Errors leave the text out: it may be somebody's holding, and they reach the logs.
    """
    if len(text) > MAX_SYMBOL_LENGTH:
        raise InputError(f"a symbol has at most {MAX_SYMBOL_LENGTH} characters")
    symbol = _without_decoration(text)
    if (numbered := _NUMBERED.fullmatch(symbol)) and (code := _numbered(*numbered.groups())):
        return code
    if american := _AMERICAN.fullmatch(symbol):
        return ".".join(filter(None, american.groups()))
    if _ANY_OTHER.fullmatch(symbol) and len(symbol) <= MAX_SYMBOL_LENGTH:
        return symbol
    raise InputError("not a symbol such as AAPL, 600519.SH or 0700.HK")


def _without_decoration(text: str) -> str:
    symbol = " ".join(unicodedata.normalize("NFKC", text).split())
    symbol = _REUTERS_CLASS.sub(r"\1.\2", symbol).upper().strip("$")
    exchange, colon, code = symbol.partition(":")
    if colon and (market := market_named(exchange)) and ":" not in code:
        symbol = code.strip()
        if symbol.isdecimal():
            return f"{symbol}.{market}"
    terminal = _TERMINAL_FORM.fullmatch(symbol)
    return ".".join(terminal.groups()) if terminal else symbol


def _numbered(prefix: str | None, digits: str, suffix: str | None) -> str | None:
    """A mainland or Hong Kong code, or None if it belongs to some other market."""
    if prefix and suffix:
        return None
    name = prefix or suffix
    market = market_named(name) if name else _market_of_bare(digits)
    if market == "HK":
        return f"{int(digits):04d}.HK"
    code = digits.zfill(6)
    if market == "CN":
        market = _mainland_exchange(code)
    return f"{code}.{market}" if market in ("SH", "SZ", "BJ") else None


def could_have_lost_zeros(digits: str) -> bool:
    """Only Shenzhen's stock codes start with zeros, and they end at 003999."""
    return not digits.startswith("0") and len(digits) <= 4 and int(digits) < 4000


def _market_of_bare(digits: str) -> str | None:
    if len(digits) == 6 or could_have_lost_zeros(digits):
        return "CN"
    return "HK" if digits.startswith("0") and len(digits) >= 4 else None


def _mainland_exchange(code: str) -> str:
    if code.startswith(("4", "8", "92")):
        return "BJ"
    return "SH" if code.startswith(("5", "6", "7", "9", "11")) else "SZ"
