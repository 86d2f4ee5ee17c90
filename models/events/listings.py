"""Which stock a record means, when its symbol alone could be of several markets."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, Protocol

from models.errors import InputError
from models.events.markets import BY_COUNTRY, MAINLAND, country_of, fits, markets_of_exchange
from models.events.symbols import canonical, on_markets, parse_symbol

ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}[0-9]")

# An ISIN's country is where the company is registered. These companies often list in the US or Hong Kong.
_OFFSHORE = ("KY", "BM", "VG", "JE", "GG", "IM", "MH", "PA", "LR", "CW", "AN", "BS", "PR", "LU")
_OFTEN_IN_THE_US = (*_OFFSHORE, "IE", "IL", "NL", "CH", "CA", "SG")
# Of these countries, only Canada's companies have such names, as those of the US do.
_NORTH_AMERICAN_FORM = re.compile(r"\b(?:Inc|Incorporated|Corp|Corporation|Company|Trust)\.?$")


class ListedSecurity(Protocol):
    @property
    def symbol(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def company(self) -> str: ...
    @property
    def isin(self) -> str: ...
    @property
    def cusip(self) -> str: ...


class _Listing(NamedTuple):
    symbol: str  # As the master spells it.
    code: str
    market: str
    isin: str
    cusip: str
    company: str


class Listings:
    """The master's stocks by their codes. Without a master, only what the record says decides."""

    def __init__(self, securities: Iterable[ListedSecurity] = ()) -> None:
        self._by_symbol: dict[str, _Listing] = {}
        self._by_code: dict[str, list[_Listing]] = defaultdict(list)
        self._by_identifier: dict[str, list[_Listing]] = defaultdict(list)
        for security in securities:
            with suppress(InputError):  # An earlier version may have stored what is no symbol now.
                self._add(security)
        self._markets = {listing.market for listing in self._by_symbol.values()}
        self.symbol = lru_cache(maxsize=1 << 17)(self._symbol)
        self.ticker = lru_cache(maxsize=1 << 16)(self._ticker)

    def _add(self, security: ListedSecurity) -> None:
        symbol = canonical(security.symbol)
        code, market = parse_symbol(symbol)
        cusip = security.cusip or (security.isin[2:11] if security.isin.startswith(("US", "CA")) else "")
        company = security.company or security.name
        listing = _Listing(security.symbol, code, market or "US", security.isin, cusip, company)
        self._by_symbol[symbol] = listing
        self._by_code[code.lstrip("0")].append(listing)
        for identifier in filter(None, (security.isin, cusip)):
            self._by_identifier[identifier].append(listing)

    def _symbol(
        self,
        text: str,
        exchange: str | None = None,
        isin: str | None = None,
        currency: str | None = None,
        market: str | None = None,
    ) -> str:
        """The canonical symbol, whether the master lists it or not.

        `market` is for a code that nothing else places, and `currency` is that of its price.
        """
        default = (market.upper(),) if market else ()
        isin = isin.strip().upper() if isin else ""
        markets = markets_of_exchange(exchange) if exchange else ()
        if listings := self._identified(text.strip().upper()) or self._identified(isin):
            return self._among(listings, text, markets + default)
        told = on_markets(text, markets)
        if not told and ISIN.fullmatch(isin):
            told = self._by_country(text, isin, currency, default)
        told = told or on_markets(text, default)
        if told or parse_symbol(text).market:
            return self._as_listed(told or canonical(text))
        return self._from_bare_code(text)

    def _ticker(self, text: str, market: str | None = None) -> str:
        """For a story's tag. A wire covers stocks that the master lacks, so ALV is not taken for ALV.DE."""
        if "US" in self._markets and text.isalpha() and not market:
            return self._as_listed(canonical(text))
        return self._symbol(text, market=market)

    def _identified(self, identifier: str) -> list[_Listing] | None:
        cusip = identifier[2:11] if len(identifier) == 12 and identifier.startswith(("US", "CA")) else ""
        return self._by_identifier.get(identifier) or self._by_identifier.get(cusip)

    def _among(self, listings: list[_Listing], text: str, markets: tuple[str, ...]) -> str:
        """One security may be listed on several markets, and any of them is news of the same company."""
        with suppress(InputError):
            written = on_markets(text, markets) or canonical(text)
            if self._by_symbol.get(written) in listings:
                return self._by_symbol[written].symbol
        return max(listings, key=lambda listing: listing.market in markets).symbol

    def _by_country(self, text: str, isin: str, currency: str | None, default: tuple[str, ...]) -> str | None:
        country, in_dollars = isin[:2], currency and currency.strip().upper() == "USD"
        code = parse_symbol(text).code
        if code.isdecimal():
            if country == "CN" and len(code) < 6:
                return None  # The company's shares in Hong Kong have a Chinese ISIN too.
            return on_markets(text, (*BY_COUNTRY.get(country, ()), "HK"))
        home, american = on_markets(text, BY_COUNTRY.get(country, ())), on_markets(text, ["US"])
        if country == "US" or not home:
            return american
        namesake = self._by_symbol.get(american or "")
        if namesake and _is_from_elsewhere(namesake, country):
            return home
        if currency:
            return american if in_dollars and (namesake or home not in self._by_symbol) else home
        if country not in _OFTEN_IN_THE_US or home in self._by_symbol:
            return home
        if country == "CA" and namesake and not namesake.isin and not default:
            raise InputError(
                "a Canadian isin, with the symbol of a US listing that may be another company's; "
                "send its exchange or currency, put ISINs in the master, or set [events] market"
            )
        return on_markets(text, [m for m in default if country_of(m) == country]) or american

    def _as_listed(self, symbol: str) -> str:
        """The master's spelling of it, or of the same code on another exchange of its country."""
        if listing := self._by_symbol.get(symbol):
            return listing.symbol
        code, market = parse_symbol(symbol)
        if market in (None, "US"):
            # ABR-D is Nasdaq's spelling of a preferred, and IMO.A is Reuters' of a stock on NYSE American.
            root, _, letter = symbol.partition(".")
            others = [f"{root}.PR{letter}"] * (len(letter) == 1)
            if letter == "A" and not any(f"{root}.{other}" in self._by_symbol for other in "BC"):
                others.append(root)
        else:
            siblings = BY_COUNTRY.get(country_of(market), ()) if market not in MAINLAND else ()
            others = [f"{code}.{sibling}" for sibling in siblings]
        return next((self._by_symbol[other].symbol for other in others if other in self._by_symbol), symbol)

    def _from_bare_code(self, text: str) -> str:
        usual, code = canonical(text), parse_symbol(text).code  # Raises if it is no symbol.
        if not code[0].isdecimal():
            listed = [] if usual in self._by_symbol else self._by_code.get(re.sub("[./ ]", "-", code), [])
        else:
            listed = [each for each in self._by_code.get(code.lstrip("0"), ()) if _is_spelling(code, each)]
        countries = {country_of(listing.market) for listing in listed}
        if len(countries) > 1:
            raise InputError(
                "the master has this code on several markets; add its suffix, "
                "send its exchange or isin, or set [events] market"
            )
        if listed:
            return max(listed, key=lambda listing: listing.symbol == usual).symbol
        possible = [market for market in self._markets if code.isdecimal() and fits(code, market)]
        if len(countries := set(map(country_of, possible))) == 1 and countries != {"CN"}:
            # The master has such codes of one country only, so this is a listing that it does not have yet.
            return on_markets(text, BY_COUNTRY[countries.pop()]) or usual
        return self._as_listed(usual)


def _is_from_elsewhere(listing: _Listing, country: str) -> bool:
    """Whether the master shows that it is not the security with an ISIN of `country`."""
    if listing.isin:
        return not listing.isin.startswith(country)
    if country == "CA":
        return bool(listing.cusip)  # A Canadian ISIN contains its CUSIP, which would have been found.
    return country in _OFTEN_IN_THE_US and bool(_NORTH_AMERICAN_FORM.search(listing.company))


def _is_spelling(digits: str, listing: _Listing) -> bool:
    """A spreadsheet drops all of a code's zeros or none. Hong Kong's are written with four digits or five."""
    return digits == listing.code or digits[0] != "0" or (listing.market == "HK" and len(digits) <= 5)
