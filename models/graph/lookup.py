"""Finds the master's symbol for one that another file spells in its own way."""

import re
from collections import defaultdict
from collections.abc import Sequence

from models.errors import InputError
from models.events.symbols import canonical
from models.graph.names import is_chinese
from models.graph.securities import Security

_MARKET_SUFFIX = re.compile(r"(?<=[0-9])\.[A-Z]+$|\.(?:[A-Z]{2,3}|[LTV])$")
_SHORT_CODE = re.compile(r"[0-9]{1,5}")


class SymbolLookup:
    def __init__(self, securities: Sequence[Security], market: str | None) -> None:
        """`market` is that of short codes, as in the [master] settings."""
        self._market = market
        self._by_symbol = {security.symbol: security for security in securities}
        self._by_code: dict[str, list[Security]] = defaultdict(list)
        for security in securities:
            self._by_code[_bare_code(security.symbol)].append(security)

    def find(self, text: str, name: str = "") -> str:
        """The master's symbol, or else the usual spelling. BRKB is BRK.B, and 700 may be 0700.HK."""
        code = re.sub(r"^([0-9]+)\.0+$", r"\1", text)  # A data frame with gaps writes 600519.0.
        if self._market and _SHORT_CODE.fullmatch(code):
            code = f"{code}.{self._market}"
        try:
            symbol = canonical(code)
        except InputError as error:
            raise InputError(f"{text[:60]!r}: {error}" if text else "the symbol is missing") from None
        if not code.isalnum():
            return symbol
        # A bare code is used on many exchanges. The name tells which, where there is one.
        alike = self._by_code.get(_bare_code(code.upper()), [])
        named = [each.symbol for each in alike if name and is_named(each, name)]
        if named or symbol in self._by_symbol:
            return symbol if symbol in named or not named else named[0]
        same_code = [
            each.symbol for each in alike if code.isdecimal() or not _MARKET_SUFFIX.search(each.symbol)
        ]
        return same_code[0] if len(same_code) == 1 and len(code.lstrip("0")) < 6 and not name else symbol

    def security(self, symbol: str) -> Security | None:
        return self._by_symbol.get(symbol)


def is_named(security: Security, name: str) -> bool:
    """Issuers abbreviate names, so only the start is compared."""
    start = _start_of(name)
    return any(_start_of(each) == start for each in (security.name, security.company, *security.aliases))


def _start_of(name: str) -> str:
    return re.sub(r"^the |\W", "", name.casefold())[: 2 if is_chinese(name) else 5]


def _bare_code(symbol: str) -> str:
    return _MARKET_SUFFIX.sub("", symbol).replace(".", "").lstrip("0")
