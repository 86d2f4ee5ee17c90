"""A dry run of one file: what was read from it, and what is wrong on which line."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from models.errors import InputError
from models.events.decode import Decoder
from models.events.event_file import EventFile
from models.events.file_kind import is_named_for, kind_of_file
from models.events.json_files import is_json
from models.events.kinds import NEWS, EventKind
from models.events.listings import Listings
from models.graph.findings import Findings
from models.graph.relations import is_relations_header, read_relations
from models.graph.securities import Security, read_securities
from models.tables.reader import read_table
from tickerfeed.checking_market import check_funds, check_prices
from tickerfeed.event_summary import EventSummary
from tickerfeed.settings import Settings


@dataclass
class Report:
    kind: str  # "master", "relations", "prices", "funds", or the topic of an event file.
    findings: Findings
    counts: dict[str, int | str] = field(default_factory=dict)


def check_file(path: Path, settings: Settings, master: Sequence[Security] | None) -> Report:
    """With a master, the symbols of a relations or event file are looked up in it."""
    if not path.is_file():
        raise InputError(f"{path}: {'a folder; name one of its files' if path.is_dir() else 'no such file'}")
    findings = Findings(path)
    kind = kind_of_file(path, settings.events)
    if kind is None and (report := check_prices(path, settings.master, master)):
        return Report("prices", *report)
    if not is_json(path) and (report := check_funds(path, settings.master, master, kind is not None)):
        return Report("funds", *report)
    # A list of securities may have a column of shares too.
    may_be_master = kind is None or (
        kind.name == "positions" and master is None and not is_named_for(path, kind)
    )
    securities = read_securities(findings, settings.master) if may_be_master else []
    if not securities and (kind or is_json(path)):
        return _check_events(path, kind or NEWS, settings, master)
    # A workbook may hold both lists. With a master to look symbols up in, the relations are meant.
    if (master is not None or not securities) and _holds_relations(path, settings):
        return _check_relations(path, settings, master)
    return _master_report(findings, securities)


def _check_relations(path: Path, settings: Settings, master: Sequence[Security] | None) -> Report:
    findings = Findings(path)
    relations = read_relations(findings, settings.master, master)
    findings.read_as["kinds"] = _tally(Counter(relation.relation for relation in relations))
    return Report("relations", findings, {"relations": len(relations)})


def _master_report(findings: Findings, securities: Sequence[Security]) -> Report:
    if securities:
        findings.read_as["first"] = ", ".join(f"{each.symbol} {each.name}" for each in securities[:3])
    counts: dict[str, int | str] = {
        "stocks": len(securities),
        "companies": len({each.company or each.name for each in securities}),
        "industries": len({name for each in securities for chain in each.industries for name in chain}),
        "concepts": len({name for each in securities for name in each.concepts}),
        "aliases": sum(len(each.aliases) for each in securities),
    }
    return Report("master", findings, counts)


def _holds_relations(path: Path, settings: Settings) -> bool:
    with suppress(InputError):
        return bool(read_table(path, is_relations_header, settings.master.encoding))
    return "relation" in path.stem.lower()


def _check_events(
    path: Path, kind: EventKind, settings: Settings, master: Sequence[Security] | None
) -> Report:
    findings, summary, now = Findings(path), EventSummary(), time.time()
    file = EventFile(path, kind, settings.events)
    decode = Decoder(settings.events, Listings(master or ())).of(kind)
    findings.read_as |= file.read_as
    for line, note in file.notes:
        findings.warn(line, note)
    summary.remarks["skipped"] = file.skipped
    for number, record in file:
        try:
            events = decode(record, f"{path.name}:{number}", now)
        except InputError as error:
            findings.refuse(number, str(error))
            continue
        summary.remarks["skipped"] += not events
        for event in events:
            summary.add(event)
    if master is not None and (unknown := summary.symbols - {each.symbol for each in master}):
        examples = ", ".join(sorted(unknown)[:5])
        findings.warn(None, f"symbols that the master lacks, which are kept: {len(unknown)} ({examples})")
    if summary.remarks["skipped"] and not summary.count:
        findings.warn(None, f"every record is skipped; see [events.{kind.name}] and [events.sides]")
    return Report(kind.name, findings, summary.counts())


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common(8))
