"""The securities master: what is listed, and how it is related."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from models.errors import InputError
from models.graph.findings import Findings
from models.graph.funds import Fund, read_funds
from models.graph.price_file import read_prices
from models.graph.prices import Prices
from models.graph.relations import Relation, read_relations
from models.graph.securities import Security, read_securities
from models.graph.settings import MasterSettings

__all__ = [
    "Fund",
    "Master",
    "Relation",
    "Security",
    "load_funds",
    "load_prices",
    "read_master",
    "with_relations",
]


class Master(Struct, frozen=True):
    securities: list[Security]
    relations: list[Relation] = []
    funds: list[Fund] = []

    def with_funds(self, funds: list[Fund]) -> "Master":
        """In place of those it has. A fund that is not listed joins the securities, so it can be held."""
        listed = [security for security in self.securities if not security.is_fund_only]
        symbols = {security.symbol for security in listed}
        unlisted = [fund for fund in funds if fund.symbol not in symbols]
        listed += [Security(fund.symbol, fund.name or fund.symbol, is_fund_only=True) for fund in unlisted]
        # The news calls a fund by its ticker, with no sign that it is one.
        tickers = {fund.symbol for fund in funds if fund.symbol.isalpha()}
        listed = [
            structs.replace(each, aliases=(*each.aliases, each.symbol))
            if each.symbol in tickers and each.symbol not in (each.name, *each.aliases)
            else each
            for each in listed
        ]
        return Master(listed, self.relations, funds)


def read_master(securities: Path, relations: Path | None, settings: MasterSettings) -> Master:
    """Raises InputError, naming file and line, rather than leave out a row that cannot be read."""
    findings = Findings(securities)
    listed = read_securities(findings, settings)
    findings.enforce()
    return with_relations(Master(listed), relations, settings) if relations else Master(listed)


def with_relations(master: Master, relations: Path, settings: MasterSettings) -> Master:
    findings = Findings(relations)
    related = read_relations(findings, settings, master.securities)
    findings.enforce()
    return Master(master.securities, related, master.funds)


def load_funds(paths: Sequence[Path], securities: list[Security], settings: MasterSettings) -> list[Fund]:
    """Each path is a file or a folder of them. A fund in several files takes its holdings from the last."""
    funds: dict[str, Fund] = {}
    for path in paths:
        files = sorted(filter(Path.is_file, path.glob("[!.~]*"))) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path}: the folder has no files of funds")
        for file in files:
            findings = Findings(file)
            funds |= {fund.symbol: fund for fund in read_funds(findings, settings, securities)}
            findings.enforce()
    return list(funds.values())


def load_prices(path: Path, securities: list[Security], settings: MasterSettings) -> Prices | None:
    findings = Findings(path)
    prices = read_prices(findings, settings, securities)
    findings.enforce()
    return prices
