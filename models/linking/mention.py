"""A stretch of a story that names something."""

from typing import Literal

from msgspec import Struct

Kind = Literal["stock", "company", "industry", "concept"]


class Mention(Struct, frozen=True, gc=False):
    start: int  # Code points into title + "\n" + body.
    end: int
    text: str
    kind: Kind
    entity: str | None  # None for a name that the graph lacks.
