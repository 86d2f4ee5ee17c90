"""A dry run of one file: what was read from it, and what is wrong on which line."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from models.errors import InputError
from models.events.decode import Decode, Decoder
from models.events.files import read_lines
from models.events.kinds import EVENT_KINDS, repeat_key
from models.events.times import rfc3339
from models.events.types import Activity, Control, Event, News
from models.graph.findings import Findings
from models.graph.relations import is_relations_header, read_relations
from models.graph.securities import Security, read_securities
from models.tables.reader import read_table
from tickerfeed.settings import Settings

_EVENT_SUFFIXES = (".jsonl", ".ndjson", ".json")
_LINES_TO_TELL_TOPIC = 50


@dataclass
class Report:
    kind: str  # "master", "relations", or the topic of an event file.
    findings: Findings
    counts: dict[str, int | str] = field(default_factory=dict)


def check_file(path: Path, settings: Settings, master: Sequence[Security] | None) -> Report:
    """With a master, the symbols of a relations or event file are looked up in it."""
    if not path.is_file():
        raise InputError(f"{path}: {'a folder; name one of its files' if path.is_dir() else 'no such file'}")
    if _holds_events(path):
        return _check_events(path, Decoder(settings.events), master)
    findings = Findings(path)
    securities = read_securities(findings, settings.master)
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


def _holds_events(path: Path) -> bool:
    with suppress(InputError, StopIteration):
        if next(read_lines(path))[1].startswith(b"{"):
            return True
    return path.suffix.lower() in _EVENT_SUFFIXES


def _holds_relations(path: Path, settings: Settings) -> bool:
    with suppress(InputError):
        return bool(read_table(path, is_relations_header, settings.master.encoding))
    return "relation" in path.stem.lower()


def _check_events(path: Path, decoder: Decoder, master: Sequence[Security] | None) -> Report:
    topic, decode = _topic_of(path, decoder)
    findings, summary, now = Findings(path), _Summary(), time.time()
    for number, record in read_lines(path):
        try:
            summary.add(decode(record, f"{path.name}:{number}", now))
        except InputError as error:
            findings.refuse(number, str(error))
    if master is not None and (unknown := summary.symbols - {each.symbol for each in master}):
        examples = ", ".join(sorted(unknown)[:5])
        findings.warn(None, f"symbols that the master lacks, which are kept: {len(unknown)} ({examples})")
    return Report(topic, findings, summary.counts())


def _topic_of(path: Path, decoder: Decoder) -> tuple[str, Decode]:
    """The file's name tells, or else whichever topic takes most of its first lines."""
    decoders = {kind.name: decoder.of(kind) for kind in EVENT_KINDS}
    top = [record for _, record in islice(read_lines(path), _LINES_TO_TELL_TOPIC)]

    def merit(topic: str) -> tuple[bool, int, bool]:
        taken = 0
        for record in top:
            with suppress(InputError):
                taken += bool(decoders[topic](record, "", 0))
        return path.stem == topic, taken, topic.removesuffix("s") in path.stem.lower()

    topic = max(decoders, key=merit)
    return topic, decoders[topic]


class _Summary:
    def __init__(self) -> None:
        self.count = 0
        self.symbols: set[str] = set()
        self._users: set[str] = set()
        self._identities: set[tuple[str, object]] = set()
        self._remarks: Counter[str] = Counter()
        self._first, self._last = float("inf"), 0.0

    def add(self, event: Event) -> None:
        self.count += 1
        if isinstance(event, News):
            self.symbols.update(event.tickers)
            self._note(("", event.id), event.published_at, repeat="corrections")
        elif isinstance(event, Activity):
            self._users.add(event.user_id)
            self.symbols.update(event.symbols)
            self._note((event.user_id, repeat_key(event)), event.at, repeat="duplicates")
        else:
            self._remarks[event.action if isinstance(event, Control) else "retractions"] += 1

    def counts(self) -> dict[str, int | str]:
        sizes = {"users": len(self._users), "symbols": len(self.symbols), **self._remarks}
        span = {"from": rfc3339(self._first), "to": rfc3339(self._last)} if self._identities else {}
        return {"events": self.count, **{name: size for name, size in sizes.items() if size}, **span}

    def _note(self, identity: tuple[str, object], at: float, repeat: str) -> None:
        self._remarks[repeat] += identity in self._identities
        self._identities.add(identity)
        self._first, self._last = min(self._first, at), max(self._last, at)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common(8))
