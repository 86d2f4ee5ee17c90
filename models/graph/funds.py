"""Funds and what they hold: a table of many funds, or an issuer's file of one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct

from models.errors import InputError
from models.graph.cells import DateColumn, number_in, uses_decimal_comma
from models.graph.columns import FUND_HEADINGS
from models.graph.findings import Findings
from models.graph.fund_titles import fund_of_file
from models.graph.lookup import SymbolLookup
from models.graph.names import is_blank, is_note, tidy_name
from models.graph.securities import Security
from models.graph.settings import MasterSettings
from models.tables.headings import find_columns
from models.tables.reader import NoHeader, read_table

MOST_LEVERAGE = 4.0  # Weights that add up to more are percentages.
_NOT_SHARES = re.compile(
    r"cash|money market|future|forward|option|\bfx\b|currenc|bond|fixed inc|现金|债", re.I
)
_US_EXCHANGE = re.compile(
    r"(?!.*(euronext|omx|europe))(nasdaq|nyse|new york|cboe|bats|otc|(x(nas|nys|ase)|usa?|u[nwq])$)", re.I
)


class Fund(Struct, frozen=True, gc=False):
    symbol: str
    name: str  # Empty if the file gives none.
    weights: dict[str, float]  # Symbol to its share of the fund, from 0 to 1. The largest is first.


class _Holding(NamedTuple):
    symbol: str  # Empty for cash and the like, which count only towards the fund's total.
    weight: float  # As written.
    is_percent: bool
    day: date


def is_funds_header(cells: Sequence[str]) -> bool:
    return {"symbol", "weight"} <= find_columns(cells, FUND_HEADINGS, {}).keys()


def read_funds(findings: Findings, settings: MasterSettings, securities: Sequence[Security]) -> list[Fund]:
    """Reads every row that it can. Of several dates, each fund's latest counts."""
    try:
        table = read_table(findings.path, is_funds_header, settings.encoding)
        header = table.header.cells
        places = {name: found[0] for name, found in find_columns(header, FUND_HEADINGS, {}).items()}
        only = None if "fund" in places else fund_of_file(findings.path, table.titles, securities)
    except InputError as error:
        missing = isinstance(error, NoHeader)
        findings.refuse(None, f"expected the header fund,symbol,weight ({error})" if missing else str(error))
        return []
    findings.read_as |= {"format": table.form} | {name: header[place] for name, place in places.items()}
    body = [row for row in table.rows if not is_note(row.cells)]
    records = [
        defaultdict(str, {name: cells[place] for name, place in places.items() if place < len(cells)})
        for _, cells in body
    ]
    parser = _RowParser(records, header[places["weight"]], SymbolLookup(securities, settings.market))
    holdings: dict[str, list[_Holding]] = defaultdict(list)
    names = dict([only] if only else [])
    for (line, cells), record in zip(body, records, strict=True):
        if only and not re.search("[0-9]", record["weight"]):
            continue  # Issuers end their files with pages of small print.
        try:
            if any(cells[len(header) :]):
                raise InputError("more cells than the header has; quote any cell that holds the separator")
            fund = only[0] if only else parser.fund(record)
            holding = parser.holding(record)
            holdings[fund].append(holding)
            names[fund] = names.get(fund) or tidy_name(record["fund_name"])
        except InputError as error:
            findings.refuse(line, str(error))
    if not findings.errors and not (holdings and any(record["symbol"] for record in records)):
        findings.refuse(None, "there are no holdings with a symbol below the header")
    return _funds({fund: _latest(held) for fund, held in holdings.items()}, names, findings)


class _RowParser:
    def __init__(self, records: Sequence[dict[str, str]], weight_heading: str, lookup: SymbolLookup) -> None:
        self._lookup = lookup
        self._decimal_comma = uses_decimal_comma(record["weight"] for record in records)
        self._is_percent = bool(re.search("[%％]|percent|pct", weight_heading, re.IGNORECASE))
        self._dates = DateColumn({record["date"] for record in records})
        self._days = {"": date.min}
        self._has_one_date = len({record["date"] for record in records} - {""}) < 2

    def fund(self, record: dict[str, str]) -> str:
        if not record["fund"]:
            raise InputError("the fund is missing")
        return self._lookup.find(record["fund"])

    def holding(self, record: dict[str, str]) -> _Holding:
        cell, day = record["weight"], "" if self._has_one_date else record["date"]
        if is_blank(cell) and not record["name"]:  # Issuers, who name each row, leave tiny weights blank.
            raise InputError("the weight is missing")
        weight = 0.0 if is_blank(cell) else number_in(cell, self._decimal_comma, "weight")
        if not abs(weight) <= 100 * MOST_LEVERAGE:
            raise InputError(f"the weight {cell[:30]!r} is neither a share of the fund nor a percentage")
        if day not in self._days:
            self._days[day] = self._dates.read(day)
        return _Holding(
            self._symbol(record), weight, self._is_percent or cell.endswith(("%", "％")), self._days[day]
        )

    def _symbol(self, record: dict[str, str]) -> str:
        text, name, exchange = record["symbol"], record["name"], record["exchange"]
        is_abroad = not is_blank(exchange) and not _US_EXCHANGE.match(exchange)
        if _NOT_SHARES.search(record["asset_class"]) or not text.strip("-—"):
            return ""
        try:
            symbol = self._lookup.find(text, exchange, record["isin"])
        except InputError:
            if not name:
                raise
            return ""  # Issuers list cash and derivatives under codes of their own.
        # Roche is ROG in Zurich, and in New York ROG is another company.
        return "" if is_abroad and name and self._lookup.has_another_name(symbol, name) else symbol


def _latest(holdings: list[_Holding]) -> list[_Holding]:
    """A row that is repeated exactly counts once."""
    latest = max(holding.day for holding in holdings)
    current = [holding for holding in holdings if holding.day == latest]
    return [*dict.fromkeys(each for each in current if each.symbol), *(h for h in current if not h.symbol)]


def _funds(holdings: dict[str, list[_Holding]], names: dict[str, str], findings: Findings) -> list[Fund]:
    unmarked = [[each.weight for each in held if not each.is_percent] for held in holdings.values()]
    # A list of only a fund's largest holdings may add up to little, so the other funds have a say.
    percentages = any(sum(each) > MOST_LEVERAGE or max(each, default=0) > 1.5 for each in unmarked)
    funds = []
    for fund, held in holdings.items():
        # A workbook's cell that shows 7.8% holds 0.078, whatever its heading says.
        is_shares = len(held) > 2 and abs(sum(each.weight for each in held) - 1) < 0.05
        weights: dict[str, float] = defaultdict(float)
        for each in held:
            is_percent = (each.is_percent or percentages) and not is_shares
            weights[each.symbol] += each.weight / (100 if is_percent else 1)
        if (total := sum(weights.values())) > MOST_LEVERAGE:
            findings.refuse(None, f"the weights of {fund} add up to {total:.0%}")
        ranked = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
        kept = {
            symbol: round(weight, 8) for symbol, weight in ranked if weight > 0 and symbol not in ("", fund)
        }
        funds.append(Fund(fund, names[fund], kept))
    return funds
