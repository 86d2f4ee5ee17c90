"""Reads a table of daily closes: date, symbol and close."""

from collections.abc import Callable, Sequence
from datetime import date
from math import nan
from typing import TypeVar

import numpy as np

from models.errors import InputError
from models.graph.cells import DateColumn, number_in, uses_decimal_comma
from models.graph.columns import PRICE_HEADINGS
from models.graph.findings import Findings
from models.graph.lookup import SymbolLookup
from models.graph.names import is_blank, is_note
from models.graph.prices import MOST_DAYS, Prices
from models.graph.securities import Security
from models.graph.settings import MasterSettings
from models.tables.headings import find_columns
from models.tables.reader import NoHeader, Row, read_table

Value = TypeVar("Value")

MOST_SYMBOLS = 50_000


def is_prices_header(cells: Sequence[str]) -> bool:
    found = find_columns(cells, PRICE_HEADINGS, {})
    return "date" in found and "symbol" in found and ("close" in found or "adjusted" in found)


def read_prices(
    findings: Findings, settings: MasterSettings, securities: Sequence[Security]
) -> Prices | None:
    """None if `findings` has an error. Returns come from the adjusted close, where there is one."""
    try:
        table = read_table(findings.path, is_prices_header, settings.encoding)
    except InputError as error:
        missing = isinstance(error, NoHeader)
        findings.refuse(None, f"expected the header date,symbol,close ({error})" if missing else str(error))
        return None
    header = table.header.cells
    places = {name: found[0] for name, found in find_columns(header, PRICE_HEADINGS, {}).items()}
    findings.read_as |= {"format": table.form} | {name: header[place] for name, place in places.items()}
    rows = _data_rows(table.rows, len(header), findings)

    def cells(name: str) -> list[str]:
        return [row.cells[places[name]] for row in rows]

    def parsed(column: list[str], parse: Callable[[str], Value], fallback: Value) -> list[Value]:
        """Each distinct cell is parsed once, and a bad one is reported on its first line."""
        values: dict[str, Value] = {}
        for row, cell in zip(rows, column, strict=True):
            if cell not in values:
                try:
                    values[cell] = parse(cell)
                except InputError as error:
                    values[cell] = fallback
                    findings.refuse(row.line, str(error))
        return [values[cell] for cell in column]

    def closes(name: str) -> list[float]:
        decimal_comma = uses_decimal_comma(column := cells(name))
        return parsed(column, lambda cell: _close(cell, decimal_comma), nan)

    dates = DateColumn(set(cells("date")))
    days = parsed(cells("date"), lambda cell: (dates.read(cell) - date(1970, 1, 1)).days, 0)
    symbols = parsed(cells("symbol"), SymbolLookup(securities, settings.market).find, "")
    values = [closes(name) for name in ("adjusted", "close") if name in places]
    return None if findings.errors else _tabulate(rows, days, symbols, values, findings)


def _data_rows(rows: Sequence[Row], width: int, findings: Findings) -> list[Row]:
    kept = []
    for row in rows:
        if is_note(row.cells):
            findings.warn(row.line, f"skipped as a note: {' '.join(row.cells).strip()[:60]!r}")
        elif any(row.cells[width:]):
            findings.refuse(
                row.line, "more cells than the header has; quote any cell that holds the separator"
            )
        else:
            row.cells.extend([""] * (width - len(row.cells)))
            kept.append(row)
    return kept


def _close(cell: str, decimal_comma: bool) -> float:
    """Vendors give a suspended stock no close, or 0."""
    close = nan if is_blank(cell) else number_in(cell, decimal_comma, "close")
    if close < 0 or close > 1e15:
        raise InputError(f"the close {cell[:30]!r} is not a price")
    return close if close > 1e-15 else nan


def _tabulate(
    rows: Sequence[Row], days: list[int], symbols: list[str], values: list[list[float]], findings: Findings
) -> Prices | None:
    """`values` has the closes that returns come from first, and those that were paid last."""
    all_days, closes = np.array(days), np.array(values, np.float32).reshape(len(values), -1)
    if np.isnan(closes[0]).all():
        closes[0] = closes[-1]
    priced = ~np.isnan(closes[0])
    kept_days = np.unique(all_days[priced])[-MOST_DAYS:]
    kept = np.flatnonzero(priced & np.isin(all_days, kept_days))
    names = sorted({symbols[each] for each in kept.tolist()})
    if not 0 < len(names) <= MOST_SYMBOLS:
        findings.refuse(None, f"it has over {MOST_SYMBOLS:,} symbols" if names else "there are no closes")
        return None
    index = {symbol: column for column, symbol in enumerate(names)}
    day_rows = np.searchsorted(kept_days, all_days[kept])
    columns = np.array([index[symbols[each]] for each in kept.tolist()])
    table = np.full((len(kept_days), len(names)), nan, np.float32)
    table[day_rows, columns] = closes[0, kept]
    for row in kept[table[day_rows, columns] != closes[0, kept]][:20]:
        findings.refuse(rows[row].line, f"{symbols[row]} has another close on this date further down")
    last_closes, by_day = np.zeros(len(names), np.float32), np.argsort(day_rows, kind="stable")
    last_closes[columns[by_day]] = np.where(np.isnan(closes[-1]), closes[0], closes[-1])[kept[by_day]]
    prices = Prices.from_closes(kept_days.astype("datetime64[D]"), names, table, last_closes)
    return None if findings.errors else prices
