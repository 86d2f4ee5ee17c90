"""Finds the master's symbol for one in a file of prices or funds."""

import re
from collections.abc import Sequence

from models.errors import InputError
from models.events.listings import Listings
from models.graph.names import is_chinese
from models.graph.securities import Security


class SymbolLookup:
    def __init__(self, securities: Sequence[Security], market: str | None) -> None:
        """`market` is that of codes that name none, as in the [master] settings."""
        self._market = market
        self._listings = Listings(securities)
        self._by_symbol = {security.symbol: security for security in securities}

    def find(self, text: str, exchange: str = "", isin: str = "") -> str:
        """The master's symbol, or else the usual spelling."""
        code = re.sub(r"^([0-9]+)\.0+$", r"\1", text)  # A data frame with gaps writes 600519.0.
        try:
            symbol = self._listings.symbol(code, exchange, isin, market=self._market)
        except InputError as error:
            raise InputError(f"{text[:60]!r}: {error}" if text else "the symbol is missing") from None
        with_class = f"{symbol[:-1]}.{symbol[-1]}"  # Some issuers write BRK.B as BRKB.
        return with_class if symbol not in self._by_symbol and with_class in self._by_symbol else symbol

    def has_another_name(self, symbol: str, name: str) -> bool:
        """Whether the master lists the symbol for some other company. Issuers abbreviate, so starts count."""
        if not (listed := self._by_symbol.get(symbol)) or is_chinese(name) != is_chinese(listed.name):
            return False
        return _start_of(name) not in map(_start_of, (listed.name, listed.company, *listed.aliases))


def _start_of(name: str) -> str:
    return re.sub(r"^the |\W", "", name.casefold())[: 2 if is_chinese(name) else 5]
