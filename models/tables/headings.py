"""Which column is which, from its heading."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

Vocabulary = Mapping[str, str]  # Our column's name to its usual headings, in lower case and without spaces.
Columns = dict[str, list[int]]


def find_columns(header: Sequence[str], vocabulary: Vocabulary, chosen: Mapping[str, str]) -> Columns:
    """The positions of each of our columns that the header has. `chosen` overrides the vocabulary."""
    positions: dict[str, list[int]] = {}
    for position, heading in enumerate(header):
        for spelling in _spellings(heading):
            positions.setdefault(spelling, []).append(position)

    def named(headings: Sequence[str]) -> list[int]:
        return list(dict.fromkeys(position for name in headings for position in positions.get(name, ())))

    by_hand = {column: named([plain(name) for name in names.split(";")]) for column, names in chosen.items()}
    taken = {position for found in by_hand.values() for position in found}
    columns = {
        column: by_hand.get(
            column, [position for position in named(headings.split()) if position not in taken]
        )
        for column, headings in vocabulary.items()
    }
    return {column: found for column, found in columns.items() if found}


def _spellings(heading: str) -> set[str]:
    """The whole heading, itself without a bracketed note, and each half of one in two languages."""
    bare = plain(re.sub(r"[(（\[].*", "", heading))
    halves = re.fullmatch(r"([^a-z]+)([a-z]{4,})", bare)
    return {plain(heading), bare, *(halves.groups() if halves else ())} - {""}


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading[:200])).casefold()
