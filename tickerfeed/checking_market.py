"""`check` for files of prices and of funds. Each function gives None for a file of another kind."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from models.errors import InputError
from models.graph.columns import FUND_HEADINGS
from models.graph.findings import Findings
from models.graph.funds import is_funds_header, read_funds
from models.graph.price_file import is_prices_header, read_prices
from models.graph.securities import Security
from models.graph.settings import MasterSettings
from models.tables.headings import find_columns
from models.tables.reader import read_table
from models.tables.rows import IsHeader

Checked = tuple[Findings, dict[str, int | str]]


def check_prices(path: Path, settings: MasterSettings, master: Sequence[Security] | None) -> Checked | None:
    if not _is_meant(_header(path, is_prices_header, settings), master):
        return None
    findings = Findings(path)
    if (prices := read_prices(findings, settings, master or ())) is None:
        return findings, {}
    _warn_of_unlisted(findings, set(prices.symbols), master)
    span = {"from": str(prices.days[0]), "to": str(prices.days[-1])}
    return findings, {"symbols": len(prices.symbols), "days": len(prices.days), **span}


def check_funds(
    path: Path, settings: MasterSettings, master: Sequence[Security] | None, fits_events: bool
) -> Checked | None:
    """An issuer's file looks like an account's positions too, and is told by the fund's name above it."""
    if not _is_meant(_header(path, is_funds_header, settings), master):
        return None
    findings = Findings(path)
    funds = read_funds(findings, settings, master or ())
    if fits_events and not any(fund.name for fund in funds):
        return None
    totals = (f"{fund.symbol} {sum(fund.weights.values()):.1%}" for fund in funds[:8])
    findings.read_as["totals"] = ", ".join(totals)
    _warn_of_unlisted(findings, {symbol for fund in funds for symbol in fund.weights}, master)
    return findings, {"funds": len(funds), "holdings": sum(len(fund.weights) for fund in funds)}


def _header(path: Path, is_header: IsHeader, settings: MasterSettings) -> list[str]:
    with suppress(InputError):
        return read_table(path, is_header, settings.encoding).header.cells
    return []


def _is_meant(header: Sequence[str], master: Sequence[Security] | None) -> bool:
    """A table that also has names can serve as a master, and is taken for one unless a master is given."""
    found = find_columns(header, FUND_HEADINGS, {})
    return bool(header) and (master is not None or "fund" in found or "name" not in found)


def _warn_of_unlisted(findings: Findings, symbols: set[str], master: Sequence[Security] | None) -> None:
    if master is not None and (unknown := sorted(symbols - {each.symbol for each in master})):
        findings.warn(None, f"symbols that the master lacks: {len(unknown)} ({', '.join(unknown[:5])})")
