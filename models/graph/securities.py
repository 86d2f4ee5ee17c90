"""The list of securities, from the rows of a table."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from models.errors import InputError
from models.events.listings import ISIN
from models.events.markets import BY_COUNTRY, markets_of_exchange
from models.events.symbols import canonical, could_have_lost_zeros, on_markets
from models.graph.columns import SECURITY_HEADINGS, best_columns
from models.graph.findings import Findings
from models.graph.names import is_blank, is_chinese, is_total, split_levels, split_list, tidy_name
from models.graph.settings import MasterSettings
from models.tables.headings import Columns, find_columns
from models.tables.reader import NoHeader, Row, Table, read_table

Item = TypeVar("Item")

_MAX_NAME_LENGTH = 300
_DIGITS = re.compile(r"([0-9]{1,6})(?:\.0+)?")  # A data frame with gaps writes 600519.0.
_CUSIP = re.compile(r"[0-9A-Z*@#]{8}[0-9]")
_HANGUL = re.compile("[가-힣]")
_LABEL = re.compile(r"#|.*(：|: |:$)")


class Security(Struct, frozen=True, gc=False, omit_defaults=True):
    symbol: str
    name: str
    company: str = ""
    aliases: tuple[str, ...] = ()
    industry: tuple[str, ...] = ()  # From broad to narrow.
    concepts: tuple[str, ...] = ()
    other_industries: tuple[tuple[str, ...], ...] = ()  # For a company in more than one.
    is_fund_only: bool = False  # Known only from a file of funds, so it goes when that fund does.
    isin: str = ""
    cusip: str = ""

    @property
    def industries(self) -> tuple[tuple[str, ...], ...]:
        return (self.industry, *self.other_industries) if self.industry else ()


def read_securities(findings: Findings, settings: MasterSettings) -> list[Security]:
    """Reads every row that it can, and tells `findings` of the rest. Rows of one symbol are merged."""
    try:
        table, columns = _open(findings, settings)
        rows = _without_footers(table.rows, columns, findings)
        parse = _SecurityParser(table.header, rows, columns, settings, findings)
    except InputError as error:
        findings.refuse(None, str(error))
        return []
    securities: dict[str, list[Security]] = {}
    for row in rows:
        try:
            security = parse(row)
        except InputError as error:
            findings.refuse(row.line, str(error))
            continue
        same = securities.setdefault(security.symbol, [])
        if same and same[0].name != security.name:
            findings.warn(
                row.line, f"{security.symbol} is {same[0].name!r} above; this name becomes an alias"
            )
        same.append(security)
    if not rows:
        findings.refuse(None, "there are no securities below the header")
    return [_merged(same) for same in securities.values()]


def _open(findings: Findings, settings: MasterSettings) -> tuple[Table, Columns]:
    def columns_of(header: Sequence[str]) -> Columns:
        return find_columns(header, SECURITY_HEADINGS, settings.columns)

    def is_header(cells: Sequence[str]) -> bool:
        found = columns_of(cells)
        return "symbol" in found and ("name" in found or "company" in found)

    try:
        table = read_table(findings.path, is_header, settings.encoding, settings.sheet)
    except NoHeader as error:
        raise InputError(
            f"no header names both a symbol and a name column ({error}); add the header symbol,name "
            'or give the headings in [master] columns = { symbol = "...", name = "..." }'
        ) from None
    header = table.header.cells
    columns = best_columns(columns_of(header), header, [row.cells for row in table.rows])
    for column, heading in settings.columns.items():
        if heading and column not in columns:
            raise InputError(f"[master] columns.{column} is {heading!r}, but the header has {header}")
    columns.setdefault("name", columns.get("company", []))
    findings.read_as["format"] = table.form
    findings.read_as |= {column: "; ".join(header[i] for i in found) for column, found in columns.items()}
    return table, columns


def _cells(row: Row, columns: Columns, column: str) -> list[str]:
    return [row.cells[position] for position in columns.get(column, ()) if position < len(row.cells)]


def _cell(row: Row, columns: Columns, column: str) -> str:
    return "".join(_cells(row, columns, column))


def _without_footers(rows: Sequence[Row], columns: Columns, findings: Findings) -> list[Row]:
    """Drops totals, and notes such as a source or a section's title: a lone cell, a label or a comment."""

    def is_note(row: Row) -> bool:
        filled = [cell for cell in row.cells if cell]
        symbol, name = _cell(row, columns, "symbol"), _cell(row, columns, "name")
        if is_total(filled[0]):
            return not (_is_symbol(symbol) and re.search(r"[^\W\d]", name))
        is_lone = len(filled) == 1 and (row.cells[0] or not name)
        return bool(is_lone or _LABEL.match(filled[0])) and not _is_symbol(symbol)

    kept = []
    for row in rows:
        if is_note(row):
            findings.warn(row.line, f"skipped as a note: {' '.join(row.cells).strip()[:60]!r}")
        else:
            kept.append(row)
    return kept


def _is_symbol(text: str) -> bool:
    try:
        return bool(canonical(text))
    except InputError:
        return False


class _SecurityParser:
    """Holds what only the whole list can tell: the market of its short codes, and how it parts items."""

    def __init__(
        self, header: Row, rows: Sequence[Row], columns: Columns, settings: MasterSettings, findings: Findings
    ) -> None:
        self._columns = columns
        self._width = len(header.cells)
        self._markets = (settings.market.upper(),) if settings.market else ()
        self._short_code_market = None if settings.market else self._market_of_short_codes(rows, findings)
        self._has_semicolons = {
            column: any(";" in _cell(row, columns, column) for row in rows)
            for column in ("aliases", "concepts")
        }

    def __call__(self, row: Row) -> Security:
        if any(row.cells[self._width :]):
            raise InputError("more cells than the header has; quote any cell that holds the separator")
        symbol = self._symbol(row)
        name, company = (tidy_name(_cell(row, self._columns, column)) for column in ("name", "company"))
        name, company = name if name.strip("-—") else "", "" if is_blank(company) else company
        if not (name or company):
            raise InputError(f"{symbol} has no name")
        aliases, concepts = tuple(map(tidy_name, self._items(row, "aliases"))), self._items(row, "concepts")
        if max(map(len, (name, company, *aliases, *concepts))) > _MAX_NAME_LENGTH:
            raise InputError(f"{symbol} has a name of over {_MAX_NAME_LENGTH} characters")
        industry, *others = self._industries(row) or [()]
        isin, cusip = self._identifier(row, "isin", ISIN), self._identifier(row, "cusip", _CUSIP)
        return Security(
            symbol,
            name or company,
            company,
            aliases,
            industry,
            concepts,
            tuple(others),
            isin=isin,
            cusip=cusip,
        )

    def _identifier(self, row: Row, column: str, form: re.Pattern[str]) -> str:
        text = _cell(row, self._columns, column).upper()
        text = text.zfill(9) if text.isdecimal() and len(text) > 5 else text  # A CUSIP that lost its zeros.
        return text if form.fullmatch(text) else ""

    def _symbol(self, row: Row) -> str:
        text = _cell(row, self._columns, "symbol")
        markets = self._markets_told(row) + self._markets
        if digits := _DIGITS.fullmatch(text):
            text = digits[1]
            markets += (self._short_code_market,) if self._short_code_market and len(text) < 6 else ()
        try:
            return on_markets(text, markets) or canonical(text)
        except InputError as error:
            raise InputError(f"{text[:60]!r}: {error}" if text else "the symbol is missing") from None

    def _markets_told(self, row: Row) -> tuple[str, ...]:
        """By the row's exchange. A numeric code is also told by its ISIN, unless that is Chinese."""
        markets = markets_of_exchange(_cell(row, self._columns, "exchange"))
        country = self._identifier(row, "isin", ISIN)[:2]
        if country not in ("", "CN") and _DIGITS.fullmatch(_cell(row, self._columns, "symbol")):
            markets += (*BY_COUNTRY.get(country, ()), "HK")
        return markets

    def _market_of_short_codes(self, rows: Sequence[Row], findings: Findings) -> str | None:
        """700 may be Hong Kong's 0700, or Shenzhen's 000700 after a spreadsheet dropped its zeros."""
        codes = [
            (row, digits[1])
            for row in rows
            if (digits := _DIGITS.fullmatch(_cell(row, self._columns, "symbol")))
            and not self._markets_told(row)
        ]
        if korean := next(
            (row for row, _ in codes if _HANGUL.search(_cell(row, self._columns, "name"))), None
        ):
            raise InputError(
                f"line {korean.line} has a Korean name, but its code would be read as Chinese; "
                'set [master] market to "KS" or "KQ", or add a column of exchanges'
            )
        short = [(row, code) for row, code in codes if len(code) < 6 and not code.startswith("0")]
        if not short:
            return None
        lengths = {len(code) for _, code in codes if len(code) == 6 or code.startswith("0")}
        if lengths and 6 not in lengths:
            return "HK"  # Its other codes kept their zeros, so these lost none.
        chinese = any(is_chinese(_cell(row, self._columns, "name")) for row, _ in short)
        misfits = [(row, code) for row, code in short if not could_have_lost_zeros(code)]
        row, code = (misfits or short)[0]
        if misfits or not (lengths or chinese):
            raise InputError(
                f"the code {code} on line {row.line} does not tell its market; write it as in {code}.HK, "
                'or set [master] market to "CN" (lost leading zeros), "HK" or another suffix'
            )
        findings.warn(row.line, f"read {code} as {canonical(code)}, and so on; if not, set [master] market")
        return "CN"

    def _items(self, row: Row, column: str) -> tuple[str, ...]:
        loosely = not self._has_semicolons[column]
        cells = _cells(row, self._columns, column)
        return tuple(item for cell in cells for item in split_list(cell, loosely=loosely))

    def _industries(self, row: Row) -> list[tuple[str, ...]]:
        chains = split_list(">".join(_cells(row, self._columns, "industry")))
        return [levels for chain in chains if (levels := _distinct(split_levels(chain)))]


def _merged(same: Sequence[Security]) -> Security:
    """Some vendors give a row for each concept, or each former name."""
    first = same[0]
    names = _distinct(name for security in same for name in (security.name, *security.aliases))
    industry, *others = _distinct(chain for security in same for chain in security.industries) or [()]
    company = next((security.company for security in same if security.company), "")
    concepts = _distinct(concept for security in same for concept in security.concepts)
    return replace(
        first,
        company=company,
        aliases=names[1:],
        industry=industry,
        concepts=concepts,
        other_industries=tuple(others),
    )


def _distinct(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(items))
