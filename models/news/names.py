"""The ways to write an entity, and the places in a story where one may be written.

Every score is log-odds that the text means the entity. Above zero, it is linked.
"""

import re
from typing import Literal

from msgspec import Struct

# listed: given by the master. short: derived or learned. ticker: a bare symbol. code: a symbol
# marked as one. term: an industry or a concept. renamed: given by the exchange since the
# master was saved.
Form = Literal["listed", "short", "ticker", "code", "term", "renamed"]
Bearer = Literal["person", "place", "firm"]

SEPARATORS = " \n-.,'*"  # Not part of a name's key: "J.P. Morgan" is "JPMorgan".
MAINLAND = (".SH", ".SZ", ".BJ")  # How the ids of A-shares end.
SURE = 2.5  # From this score up, a link counts as evidence for others.
RULED_OUT = -1.5  # Below this, the text surely means something else.

# What stands between two names of a list.
LIST_GAP = re.compile(
    r"(?: ?\([^()]{1,20}\))?(?: ?[、/] ?|, ?|,? (?:and|or|&|vs\.?|versus) |以?及|[和与或])", re.IGNORECASE
)
_DROP_SEPARATORS = str.maketrans("", "", SEPARATORS)


class Name(Struct, frozen=True, gc=False, array_like=True):
    spelling: str
    entities: tuple[str, ...]  # Several for a company's share classes.
    form: Form
    prior: float  # The score before any context.
    common: float = 0.0  # How readily it passes for ordinary words; 0 if it never does.
    famous: bool = False  # In Chinese: so well known that it is meant even where nothing speaks of business.


class Candidate(Struct, gc=False):
    """A place where a name stands. Offsets are into the plain text."""

    start: int
    end: int
    name: Name
    entities: tuple[str, ...]
    score: float
    bearer: Bearer | None = None  # Set where the name is plainly someone else's: "Jerome Powell".

    @property
    def is_company(self) -> bool:
        return self.name.form != "term"


def key_of_name(spelling: str) -> str:
    return spelling.lower().translate(_DROP_SEPARATORS)


def clip(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))
