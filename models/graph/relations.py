"""The user's own edges, such as who supplies or holds whom."""

import re
from collections.abc import Sequence

from msgspec import Struct

from models.errors import InputError
from models.events.listings import Listings
from models.events.symbols import canonical
from models.graph.cells import number_in, uses_decimal_comma
from models.graph.columns import RELATION_HEADINGS, best_columns
from models.graph.findings import Findings
from models.graph.names import is_blank, is_total, tidy_name
from models.graph.securities import Security
from models.graph.settings import MasterSettings
from models.graph.topics import MOVES, topic_named
from models.tables.headings import find_columns
from models.tables.reader import NoHeader, read_table

_MAX_WEIGHT = 1e15
_ENTITY_ID = re.compile(r"(stock|company|industry|concept|topic) ?[:：] ?(.*)", re.IGNORECASE)
_LOOKS_LIKE_CODE = re.compile(r"(?:[A-Za-z]{2})?[0-9]+(?:\.[A-Za-z]+)?|(?:\$|[A-Z]+:)[A-Z.]+")


class Relation(Struct, frozen=True, gc=False, array_like=True):
    source: str  # An entity id, as is the target.
    relation: str
    target: str
    weight: float = 1.0


class _Skipped(Exception):
    """The row is well formed but makes no edge."""


def is_relations_header(cells: Sequence[str]) -> bool:
    return {"source", "target"} <= find_columns(cells, RELATION_HEADINGS, {}).keys()


def read_relations(
    findings: Findings, settings: MasterSettings, securities: Sequence[Security] | None
) -> list[Relation]:
    """Reads every row that it can. Without `securities`, no stock is found missing."""
    try:
        table = read_table(findings.path, is_relations_header, settings.encoding)
        header = table.header.cells
        found = find_columns(header, RELATION_HEADINGS, {})
        columns = best_columns(found, header, [row.cells for row in table.rows])
    except NoHeader as error:
        findings.refuse(None, f"expected the header source,relation,target,weight ({error})")
        return []
    except InputError as error:
        findings.refuse(None, str(error))
        return []
    findings.read_as["format"] = table.form
    entities = _Entities(securities)
    named = [
        {column: cells[position] for column, (position,) in columns.items() if position < len(cells)}
        for _, cells in table.rows
    ]
    decimal_comma = uses_decimal_comma(values.get("weight", "") for values in named)
    relations = []
    for (line, cells), values in zip(table.rows, named, strict=True):
        try:
            if _is_note(cells, values):
                raise _Skipped(f"it is a note: {' '.join(cells).strip()[:60]!r}")
            if any(cells[len(header) :]):
                raise InputError("more cells than the header has; quote any cell that holds the separator")
            relations.append(_relation(values, entities, decimal_comma))
        except InputError as error:
            findings.refuse(line, str(error))
        except _Skipped as reason:
            findings.warn(line, f"skipped, as {reason}")
    return relations


def _is_note(cells: Sequence[str], values: dict[str, str]) -> bool:
    first, *others = filter(None, cells)
    if first.startswith("#") or (is_total(first) and not values.get("target")):
        return True
    return not (others or _ENTITY_ID.match(first))


def _relation(values: dict[str, str], entities: "_Entities", decimal_comma: bool) -> Relation:
    weight = weight_of(values.get("weight", ""), decimal_comma)
    source, target = (entities.id_of(values.get(end, ""), end) for end in ("source", "target"))
    if source != target and "topic" in (source.partition(":")[0], target.partition(":")[0]):
        # Whatever the user calls it. A weight of 0 is kept, as it takes a default edge away.
        topic, moved = (source, target) if source.startswith("topic:") else (target, source)
        return Relation(topic, MOVES, moved, weight)
    if source == target or weight == 0:
        raise _Skipped("its weight is 0" if weight == 0 else "it joins an entity to itself")
    return Relation(source, values.get("relation") or "related_to", target, weight)


def weight_of(text: str, decimal_comma: bool = False) -> float:
    """1,250 is over a thousand, unless the rest of its column shows a `decimal_comma`."""
    if is_blank(text):
        return 1.0
    weight = number_in(text, decimal_comma, "weight") / (100 if text.endswith("%") else 1)
    if not 0 <= weight <= _MAX_WEIGHT:
        raise InputError(f"the weight {text[:30]!r} is not between 0 and {_MAX_WEIGHT:.0e}")
    return weight


class _Entities:
    """Finds the entity that a cell means: an entity id, or else a symbol or name from the master."""

    def __init__(self, securities: Sequence[Security] | None) -> None:
        self._symbols = None if securities is None else {security.symbol for security in securities}
        listed = securities or ()
        self._listings = Listings(listed)
        # Where one name means several things, the later kind wins.
        self._by_name = (
            {name: f"concept:{name}" for each in listed for name in each.concepts}
            | {name: f"industry:{name}" for each in listed for chain in each.industries for name in chain}
            | {each.name: f"stock:{each.symbol}" for each in listed}
            | {each.company: f"company:{each.company}" for each in listed if each.company != each.name}
        )

    def id_of(self, text: str, end: str) -> str:
        explicit = _ENTITY_ID.fullmatch(text)
        kind, name = (explicit[1].lower(), explicit[2]) if explicit else (None, text)
        if not name:
            raise InputError(f"the {end} is missing")
        if kind == "stock" or (not kind and self._is_stock(name)):
            return self._stock(name)
        if kind == "topic":
            return topic_named(name)
        if kind in ("industry", "concept"):
            return f"{kind}:{name}"
        known = None if kind else self._by_name.get(name) or self._by_name.get(tidy_name(name))
        return known or f"company:{tidy_name(name)}"  # Suppliers and shareholders need not be listed.

    def _is_stock(self, text: str) -> bool:
        try:
            canonical(text)
        except InputError:
            return False
        return bool(_LOOKS_LIKE_CODE.fullmatch(text)) or self._listings.symbol(text) in (self._symbols or ())

    def _stock(self, text: str) -> str:
        try:
            symbol = self._listings.symbol(text)
        except InputError as error:
            raise InputError(f"{text[:60]!r}: {error}") from None
        if self._symbols is not None and symbol not in self._symbols:
            raise _Skipped(f"{symbol} is not in the master")
        return f"stock:{symbol}"
