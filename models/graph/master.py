"""The securities master: what is listed, and how it is related."""

from pathlib import Path

from msgspec import Struct

from models.graph.findings import Findings
from models.graph.relations import Relation, read_relations
from models.graph.securities import Security, read_securities
from models.graph.settings import MasterSettings

__all__ = ["Master", "Relation", "Security", "read_master", "with_relations"]


class Master(Struct, frozen=True):
    securities: list[Security]
    relations: list[Relation] = []


def read_master(securities: Path, relations: Path | None, settings: MasterSettings) -> Master:
    """Raises InputError, naming file and line, rather than leave out a row that cannot be read."""
    findings = Findings(securities)
    listed = read_securities(findings, settings)
    findings.enforce()
    return with_relations(listed, relations, settings) if relations else Master(listed)


def with_relations(securities: list[Security], relations: Path, settings: MasterSettings) -> Master:
    findings = Findings(relations)
    related = read_relations(findings, settings, securities)
    findings.enforce()
    return Master(securities, related)
