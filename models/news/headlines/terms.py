"""Splits a headline into terms: known phrases with their concepts, numbers, and other words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from models.news.headlines import chinese, english

COMPANY = "@"  # Stands in the text for a listed company's name.
LONGEST_TEXT = 300

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(
    rf"[1-4]q\b|\d+(?:st|nd|rd|th)\b|fy(?=\d)|\d+(?:[.,]\d+)*|[{_HAN}]"
    rf"|[^\W\d_{_HAN}][^\W_{_HAN}]*(?:['&][a-z]+)?|[@%?;,:|。!]|(?<=[{_HAN}]) (?=[{_HAN}@])"
)
_PERCENT = re.compile(r"\b(?:pct|per ?cent)\b")
_GRAMMAR = {
    COMPANY: "company",
    "#": "number",
    "# %": "percent",
    **dict.fromkeys(
        (";", ",", ":", "|", "。", "!", "as", "amid", "after", "despite", "but", "while"), "break"
    ),
}


class Term(NamedTuple):
    text: str  # In lower case.
    concepts: tuple[str, ...]  # Empty for a word, or a Chinese character, that is in no known phrase.


@dataclass(slots=True)
class _Phrase:
    """A node of the trie of phrases."""

    concepts: tuple[str, ...] | None = None  # None if no phrase ends here.
    longer: dict[str, "_Phrase"] = field(default_factory=dict)


def words_in(text: str) -> list[str]:
    """`text` is plain: no markup, and no full-width, typographic or traditional characters."""
    text = text[:LONGEST_TEXT].lower()
    return _TOKEN.findall(_PERCENT.sub("%", text) if "ct" in text or "cent" in text else text)


def terms_of(text: str) -> list[Term]:
    words = words_in(text)
    keys = ["#" if word[0].isdigit() and word[-1].isdigit() else word for word in words]
    terms, start, count = [], 0, len(keys)
    while start < count:
        end, concepts, at = start + 1, None, start + 1
        phrase = _PHRASES.longer.get(keys[start])
        while phrase:
            if phrase.concepts is not None:
                end, concepts = at, phrase.concepts
            phrase = phrase.longer.get(keys[at]) if at < count else None
            at += 1
        spelled = words[start] if end == start + 1 else " ".join(words[start:end])
        terms.append(Term(spelled, concepts or ()))
        start = end
    return terms


def _inflections(word: str) -> list[str]:
    """Some are not English, and so never match."""
    if not word.endswith("+"):
        return [word]
    word = word[:-1]
    stems = word.removesuffix("e"), word + word[-1], re.sub("y$", "i", word)
    return [word, word + "s", *(stem + ending for stem in stems for ending in ("es", "ed", "ing"))]


def _spellings(phrase: str) -> Iterator[list[str]]:
    choices = ([form for word in part.split("/") for form in _inflections(word)] for part in phrase.split())
    for words in product(*choices):
        yield [token for word in words for token in _TOKEN.findall(word) or [word]]


def _trie() -> _Phrase:
    listed = [
        (phrase, concept)
        for table in (english.PHRASES, chinese.PHRASES)
        for concept, phrases in table.items()
        for phrase in phrases.split(", ")
    ]
    spelled = [
        (tokens, concept) for phrase, concept in [*listed, *_GRAMMAR.items()] for tokens in _spellings(phrase)
    ]
    root = _Phrase()
    for tokens, concept in [*spelled, ([" "], "break")]:
        node = root
        for token in tokens:
            node = node.longer.setdefault(token, _Phrase())
        node.concepts = tuple(filter(None, dict.fromkeys((*(node.concepts or ()), concept))))
    return root


_PHRASES = _trie()
CONCEPTS = frozenset((*english.PHRASES, *chinese.PHRASES, *_GRAMMAR.values()))
