"""Stretches of a story that name something."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal["stock", "company", "industry", "concept"]
SpanKind = Kind | Literal["other"]  # Other names, of people or places, are taught only by human labels.


class Mention(Struct, frozen=True, gc=False):
    start: int  # Code points into title + "\n" + body.
    end: int
    text: str
    kind: Kind
    entity: str | None  # None for a name that the graph lacks.


class Span(NamedTuple):
    """What the tagger learns and finds. Offsets are into the plain text."""

    start: int
    end: int
    kind: SpanKind


def by_place(spans: Iterable[Span]) -> dict[int, Span]:
    """The span that each character is in."""
    return {place: span for span in spans for place in range(span.start, span.end)}
