"""The spellings of industries and concepts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from models.news.names import Name, key_of_name
from models.news.text.lexicon import Lexicon
from models.news.text.plain import has_han

_LEVEL = re.compile(r"[ⅠⅡⅢ]$")  # Shenwan numbers an industry that is named like its parent.
_PARTS = re.compile(r" ?[&/,:()] ?| and ")


def term_names(terms: Mapping[str, str], lexicon: Lexicon) -> list[Name]:
    """From entity ids and their names. A spelling means at most one industry and one concept."""
    whole = [(_LEVEL.sub("", name), entity) for entity, name in terms.items()]
    parts = [(part, entity) for name, entity in whole for part in _parts(name, lexicon)]
    spellings: dict[str, str] = {}
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for spelling, entity in whole + parts:
        if lexicon.zipf(spelling.lower()) < 5.5:  # Not "Other".
            key = key_of_name(spelling)
            spellings.setdefault(key, spelling)
            meanings[key].setdefault(entity.partition(":")[0], entity)
    return [Name(spellings[key], tuple(kinds.values()), "term", 1.0) for key, kinds in meanings.items()]


def _parts(term: str, lexicon: Lexicon) -> Iterator[str]:
    """Each of "AI & Semiconductors", and its singular, unless that is an everyday word."""
    for part in _PARTS.split(term):
        for variant in (part, part.removesuffix("股" if has_han(part) else "s")):
            if variant.isupper() or (len(variant) > 1 and lexicon.zipf(variant.lower()) < 4.0):
                yield variant
