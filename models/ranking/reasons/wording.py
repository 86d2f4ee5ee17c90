"""Putting a reason code into words, with its path through the graph."""

from msgspec import Struct

from models.arrays import Records
from models.errors import InputError
from models.graph.core import CoreGraph
from models.graph.exposure import topics_of_stocks
from models.ranking.index.neighbours import INDUSTRY_LEVELS
from models.ranking.portfolio import FORMERLY_TRADED, IN_FUND, LONG, OPTION, SHORT, WATCHED, SecurityTables
from models.ranking.reasons.codes import (
    CO_READ,
    LATEST,
    MOST_ENTITIES,
    PINNED_FOR_ALL,
    PINNED_FOR_HOLDERS,
    READ_ONLY,
    SIMILAR,
    TRENDING,
    ReasonPath,
)


class Reason(Struct, frozen=True, gc=False):
    kind: str
    text: str
    path: list[str]  # Entity ids, from the user's interest to the article's subject. Each step is an edge.


_PLAIN = {
    LATEST: Reason("latest", "Recent news", []),
    TRENDING: Reason("trending", "Being read now", []),
    SIMILAR: Reason("similar", "Close to what you follow and read", []),
    CO_READ: Reason("co-read", "Others who read what you read also read this", []),
    PINNED_FOR_ALL: Reason("pinned", "Pinned by the editors", []),
}
_OPENINGS = {
    LONG: ("holding", "You hold"),
    SHORT: ("holding", "You are short"),
    OPTION: ("holding", "You have options on"),
    IN_FUND: ("holding", "A fund of yours holds"),
    WATCHED: ("watching", "You follow"),
    FORMERLY_TRADED: ("watching", "You traded"),
    READ_ONLY: ("reading", "You read about"),
}


class ReasonWriter:
    """Words the reason codes of one model's graph."""

    def __init__(self, graph: CoreGraph, neighbours: Records, securities: SecurityTables) -> None:
        if len(graph.ids) > MOST_ENTITIES:
            raise InputError(f"the graph has {len(graph.ids):,} entities, and the limit is {MOST_ENTITIES:,}")
        self._ids, self._names = graph.ids, graph.names
        self._industries: list[list[int]] = neighbours["entities"][:, :INDUSTRY_LEVELS].tolist()
        self._constituents, self._topics = securities.constituents, topics_of_stocks(graph)
        edges = zip(graph.sources.tolist(), graph.targets.tolist(), strict=True)
        self._relations = dict(zip(edges, graph.relations, strict=True))

    def of(self, code: int) -> Reason:
        if code in _PLAIN:
            return _PLAIN[code]
        if (stock := PINNED_FOR_HOLDERS - code) >= 0:
            return Reason(
                "pinned", f"Pinned by the editors for holders of {self._names[stock]}", [self._ids[stock]]
            )
        in_passing, stance, interest, through, subject = ReasonPath.unpack(code)
        kind, opening = _OPENINGS[stance]
        text, name = f"{opening} {self._names[interest]}", self._names[subject]
        concerns = "; this touches on" if in_passing else "; this is about"
        if interest == through and (weight := self._constituents.row(interest).get(subject)):
            text += f"; {name}{', which this touches on,' * in_passing} is {weight:.0%} of it"
            return Reason("fund", text, [self._ids[interest], self._ids[subject]])
        if move := next((one for one in self._topics.get(interest, ()) if one.topic == subject), None):
            moved = "it" if move.target == interest else self._names[move.target]
            steps = [self._ids[step] for step in (*move.path, subject)]
            return Reason("topic", f"{text}{concerns} {name}, which moves {moved}", steps)
        if interest != subject:
            kind, link = self._link(interest, through, subject)
            text += f"{concerns} {link}"
        elif in_passing:
            text += ", which this touches on"
        path = self._steps(interest, through) + self._steps(subject, through)[-2::-1]
        return Reason(kind, text, [self._ids[step] for step in path])

    def _link(self, interest: int, through: int, subject: int) -> tuple[str, str]:
        """The reason's kind, and what the subject is to the interest."""
        kind, name, shared = self._ids[through].partition(":")[0], self._names[subject], self._names[through]
        if (
            kind in ("industry", "concept")
            and self._belongs(interest, through)
            and self._belongs(subject, through)
        ):
            noun = "industry" if kind == "industry" else "theme"
            if through == subject:
                return kind, f"its {noun}, {name}"
            return (
                kind,
                f"{name}, part of that {noun}" if through == interest else f"{name}, also in {shared}",
            )
        links = (self._fact(end, through) for end in (interest, subject) if end != through)
        return "related", f"{name} ({', and '.join(links)})"

    def _belongs(self, entity: int, group: int) -> bool:
        tagged = self._relations.get((entity, group)) in ("has_concept", "in_industry", "part_of")
        return tagged or entity == group or group in self._industries[entity]

    def _fact(self, a: int, b: int) -> str:
        if self._belongs(a, b):
            return f"{self._names[a]} is in {self._names[b]}"
        source, target = (a, b) if (a, b) in self._relations else (b, a)
        relation = self._relations[source, target].replace("issued_by", "is issued by").replace("_", " ")
        return f"{self._names[source]} {relation} {self._names[target]}"

    def _steps(self, start: int, end: int) -> list[int]:
        """A path to a broad industry passes through the narrower ones."""
        above = self._industries[start]
        return [start] if start == end else [start, *(above[: above.index(end)] if end in above else ()), end]
