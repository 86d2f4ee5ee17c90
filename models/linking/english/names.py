"""The ways that English news writes a company, derived from its names in the master."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from models.events.symbols import market_named
from models.linking.english.words import DESCRIPTORS, LEGAL_SUFFIX, PARTICLES, PERIODS, PLACES
from models.linking.lexicon import ORDINARY, Lexicon, Sort
from models.linking.names import Form, Name, clip

# What exchanges append to a name: "Class A Common Stock", "Sponsored ADR (Spain)".
_SHARE_DETAILS = re.compile(
    r"(?:[ ,]-)? (?:(?:Class|Series|Cl) [A-Z]\b|(?:Common|Ordinary|Capital|Preferred) (?:Stock|Shares?)"
    r"|(?:American )?Deposit[ao]ry|Sponsored|AD[RS]s?\b|Pfd\b|/\w+/?$).*",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r" ?\([^()]*\)?")
_FROM_SUFFIX = re.compile(rf"{LEGAL_SUFFIX}.*", re.IGNORECASE)
_PERIOD = re.compile(PERIODS)
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?=group$|corp$|\.com$)")


def bare_name(name: str) -> str:
    """Without its legal suffix and share class: "The Gap, Inc. Class A" is "Gap"."""
    name = _SHARE_DETAILS.sub("", _BRACKETS.sub("", " ".join(name.split())))
    if name.isupper() and " " in name:
        name = name.title()
    return _FROM_SUFFIX.sub("", name).removeprefix("The ").strip(" ,&")


class EnglishNames:
    def __init__(self, lexicon: Lexicon, names: Sequence[str]) -> None:
        self._lexicon = lexicon
        self._first_words = Counter(bare.split()[0].lower() for bare in set(map(bare_name, names)) if bare)

    def of(self, name: str, symbol: str, entities: tuple[str, ...]) -> Iterator[Name]:
        for spelling, form, prior in self._spellings(bare_name(name).split(), symbol):
            if market_named(spelling):  # An exchange is named far more often than the company that runs it.
                prior = -2.5
            for variant in dict.fromkeys(
                (spelling, spelling.replace(" & ", " and "), spelling.replace(" and ", " & "))
            ):
                yield Name(variant, entities, form, prior, self.commonness(spelling))

    def ticker(self, symbol: str, names: Sequence[str], entities: tuple[str, ...]) -> Name:
        """A bare symbol. Most are abbreviations of something else too, unless they are the company's own."""
        zipf = self._lexicon.zipf(symbol.lower())
        if any(symbol == _initials(bare_name(name).split()) for name in names):
            prior = 0.5 if len(symbol) > 2 and zipf > 3.2 else -0.4 if zipf < 4.25 else -4.5
        elif len(symbol) > 3:
            prior = 0.5 if zipf < 2.5 else -1.5 if zipf < 4.0 else -3.0
        else:
            prior = -1.2 if len(symbol) == 3 and zipf < 2.5 else -3.6 if zipf < 4.0 else -5.0
        return Name(symbol, entities, "ticker", prior, clip(2 * (zipf - 3.0), 0, 5))

    def commonness(self, spelling: str) -> float:
        words = spelling.lower().split()
        if not all(self._lexicon.is_ordinary(word) or word == "&" for word in words):
            return 0.0
        zipf = min(self._lexicon.zipf(word) for word in words if word != "&")
        if len(words) > 1:
            return clip(zipf - 1.8, 0.5, 3.0)
        return 1.7 if self._lexicon.sort(words[0]) is Sort.OWNER else clip(1.4 * zipf - 1.8, 2.4, 4.0)

    def _spellings(self, words: list[str], symbol: str) -> Iterator[tuple[str, Form, float]]:
        if not words or words == ["&"]:
            return
        yield " ".join(words), "listed", self._prior_of_whole(words)
        while len(words) > 1 and words[-1].lower().rstrip(".") in DESCRIPTORS:
            words = words[:-1]
            if words[-1] not in PARTICLES and " ".join(words).lower() not in PLACES:
                yield " ".join(words), "listed", self._prior_of_trimmed(words)
        for size in range(2, len(words)):
            if (
                words[size - 1] not in PARTICLES
                and words[size - 1][-1] != "."
                and " ".join(words[:size]).lower() not in PLACES
            ):
                distinctive = any(
                    not self._lexicon.is_ordinary(w.lower())
                    for w in words[:size]
                    if w not in PARTICLES and w.lower() not in PLACES
                )
                yield " ".join(words[:size]).rstrip(","), "short", 2.0 if distinctive else -0.4
        for word, prior in self._single_words(words, symbol):
            yield word, "short", prior
        yield from ((letters, "short", 2.0) for letters in _abbreviations(words, symbol))

    def _prior_of_whole(self, words: list[str]) -> float:
        if len(words) > 1:
            return 3.5 if self.commonness(" ".join(words)) else 5.0
        word = words[0].lower()
        if word in PLACES or _PERIOD.fullmatch(word):
            return -4.0
        if self._lexicon.zipf(word) > 5.0:
            return -1.0
        if len(word) < 3:
            return 0.5 if self._lexicon.zipf(word) < 4.3 else -2.0
        return (
            2.0
            if len(word) == 3 or self._lexicon.is_ordinary(word)
            else clip(8.7 - 1.5 * self._lexicon.zipf(word), 2.0, 4.5)
        )

    def _prior_of_trimmed(self, words: list[str]) -> float:
        """A very common word needs its "Group" or "Holdings" to be a name at all."""
        zipf = self._lexicon.zipf(words[0].lower()) if len(words) == 1 else 0.0
        ordinary = self._lexicon.is_ordinary(words[0].lower())
        if zipf > 5.2 or (ordinary and zipf > 3.9):
            return -4.0 if zipf > 5.2 else -0.4
        return self._prior_of_whole(words) - 0.8

    def _single_words(self, words: list[str], symbol: str) -> Iterator[tuple[str, float]]:
        """The one word that a headline keeps: the first, part of it, or the founder's surname."""
        first = words[0].rstrip(",")
        head = _HUMP.split(first)[0]
        parts = [first] if len(words) > 1 else []
        if (
            head != first
            and len(head) > 3
            and self._lexicon.zipf(head.lower()) < 3.7
            and not self._lexicon.is_ordinary(head.lower())
        ):
            parts.append(head)
        if (
            len(words) > 1
            and symbol[0] == words[-1][0] != first[0]
            and not self._lexicon.is_ordinary(words[-1].lower())
        ):
            parts.append(words[-1])
        for word in parts:
            lower = word.lower()
            shared = self._first_words[lower] > 3
            if (
                len(word) > 1
                and "." not in word
                and lower not in PLACES
                and not shared
                and self._lexicon.zipf(lower) < 4.65
            ):
                following = words[1].lower() if len(words) > 1 and word == first else ""
                yield word, self._prior_of_single(word, following, symbol)

    def _prior_of_single(self, word: str, following: str, symbol: str) -> float:
        zipf, sort = self._lexicon.zipf(word.lower()), self._lexicon.sort(word.lower())
        if word.upper() == symbol and zipf < 4.4:  # The company calls itself so.
            return 1.5 if len(word) > 2 else 0.5
        if len(word) < 4:
            return -0.4 if zipf < 3.0 else -2.0
        if sort in ORDINARY:
            return -0.4 - 1.5 * max(zipf - 3.9, 0)
        if zipf < 3.0 or sort is Sort.ORGANISATION:
            return 2.0
        if self._lexicon.sort(following) in (Sort.PROPER, Sort.ORGANISATION):
            if zipf >= 4.0:  # A given name.
                return -3.5
            if abs(self._lexicon.zipf(following) - zipf) < 0.5:  # Each is seldom used without the other.
                return 1.5
        return 0.5 if zipf < 3.45 else -0.4


def _initials(words: Sequence[str]) -> str:
    return "".join(word[0] for word in words if word not in PARTICLES).upper()


def _abbreviations(words: list[str], symbol: str) -> Iterator[str]:
    """Initials are made up by the thousand, so only those that the symbol bears out are kept."""
    initials = _initials(words)
    if len(words) == 3 and words[1] in ("&", "and") and symbol in (initials, "N".join(initials)):
        yield "&".join(initials)
    elif len(words) == 3 and words[1] == "of" and symbol.startswith(initials):
        yield "of".join(initials)
    elif len(initials) > 2 and initials == symbol:
        yield f"{initials}C"  # With the C of Company or Corporation.
