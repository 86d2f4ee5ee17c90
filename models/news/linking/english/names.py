"""The ways that English news writes a company, derived from its names in the master."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from models.events.symbols import market_named
from models.news.linking.english.short_forms import NEEDS_A_SIGN, initials_of, short_forms
from models.news.names import Form, Name, clip
from models.news.text.english import CALENDAR, DESCRIPTORS, LEGAL_SUFFIX, PARTICLES, PERIODS, PLACES
from models.news.text.lexicon import Lexicon, WordClass

# What exchanges append to a name: "Class A Common Stock", "Sponsored ADR (Spain)".
_SHARE_DETAILS = re.compile(
    r"(?:[ ,]-)? (?:(?:Class|Series|Cl) [A-Z]\b|(?:Common|Ordinary|Capital|Preferred) (?:Stock|Shares?)"
    r"|(?:American )?Deposit[ao]ry|Sponsored|AD[RS]s?\b|Pfd\b|/\w+/?$).*",
    re.IGNORECASE,
)
# Hong Kong's marks: weighted votes, secondary listing, biotech, specialist technology, yuan counter.
_HKEX_MARKS = re.compile(r"(?<=[A-Z0-9.]{3}) ?-(?:S?W|S|B|P|SB)?R?$")
# What an issuer lists beside its common stock, and what a sponsor sets up under its own name.
NOT_COMMON_STOCK = re.compile(
    r"\d%|\b(?:Pfd|Preferred (?:Stock|Shares?|Securities|Series)|Notes|Debentures"
    r"|Warrants?|Rights|ZONES|Trust for)\b"
)
_FUND = re.compile(r"\bFund\b|\b(?:Income|Term|Municipal|Royalty|Opportunities|Capital) Trust\b")
_BRACKETS = re.compile(r" ?\([^()]*\)?")
_FROM_SUFFIX = re.compile(rf"{LEGAL_SUFFIX}.*", re.IGNORECASE)
_PERIOD = re.compile(PERIODS)


def bare_name(name: str) -> str:
    """Without its legal suffix and share class: "The Gap, Inc. Class A" is "Gap"."""
    name = _SHARE_DETAILS.sub("", _BRACKETS.sub("", _HKEX_MARKS.sub("", " ".join(name.split()))))
    if name.isupper() and " " in name:
        name = name.title()
    return _FROM_SUFFIX.sub("", name).removeprefix("The ").strip(" ,&")


class EnglishNames:
    def __init__(self, lexicon: Lexicon, names: Sequence[str]) -> None:
        self._lexicon = lexicon
        self._first_words = Counter(bare.split()[0].lower() for bare in set(map(bare_name, names)) if bare)

    def of(self, name: str, symbol: str, entities: tuple[str, ...]) -> Iterator[Name]:
        derivative = NOT_COMMON_STOCK.search(name) or _FUND.search(name)
        for spelling, form, prior in self._spellings(bare_name(name), symbol):
            if derivative and form == "short":  # That would be its issuer's or its sponsor's name.
                continue
            if market_named(spelling):  # An exchange is named far more often than the company that runs it.
                prior = -2.5
            variants = spelling, spelling.replace(" & ", " and "), spelling.replace(" and ", " & ")
            for variant in dict.fromkeys(variants):
                yield Name(variant, entities, form, prior, self.commonness(spelling))

    def ticker(self, symbol: str, names: Sequence[str], entities: tuple[str, ...]) -> Name:
        """A bare symbol. The commoner its letters, the likelier they stand for something else."""
        zipf = self._lexicon.zipf(symbol.lower())
        if any(symbol == initials_of(bare_name(name).split()) for name in names):
            prior = 0.5 if len(symbol) > 2 and zipf > 3.2 else NEEDS_A_SIGN if zipf < 4.25 else -4.5
        elif len(symbol) > 3:
            prior = 0.5 if zipf < 2.5 else -1.5 if zipf < 4.0 else -3.0
        else:
            prior = -1.2 if len(symbol) == 3 and zipf < 2.5 else -3.6 if zipf < 4.0 else -5.0
        return Name(symbol, entities, "ticker", prior, clip(2 * (zipf - 3.0), 0, 5))

    def commonness(self, spelling: str) -> float:
        """What a name loses where capitals do not set it apart from ordinary words."""
        words = [word for word in spelling.lower().split() if word != "&"]
        if not words or not all(map(self._lexicon.is_ordinary, words)):
            return 0.0
        zipf = min(map(self._lexicon.zipf, words))
        if len(words) > 1:
            return clip(zipf - 1.8, 0.5, 3.0)
        return (
            1.7 if self._lexicon.word_class(words[0]) is WordClass.OWNER else clip(1.4 * zipf - 1.8, 2.4, 4.0)
        )

    def _spellings(self, name: str, symbol: str) -> Iterator[tuple[str, Form, float]]:
        """The name in full, without each descriptor at its end in turn, and shorter still."""
        if not name:
            return
        yield name, "listed", self._prior(name)
        words = name.replace(".com", " com").split()
        while len(words) > 1 and words[-1].lower().rstrip(".") in DESCRIPTORS:
            words.pop()
            if words[-1] not in PARTICLES and (trimmed := " ".join(words)).lower() not in PLACES:
                yield trimmed, "listed", self._prior_of_trimmed(trimmed)
        for spelling, prior in short_forms(words, symbol, self._lexicon, self._first_words):
            yield spelling, "short", prior

    def _prior(self, name: str) -> float:
        if " " in name:
            return 3.5 if self.commonness(name) else 5.0
        word = name.lower()
        zipf = self._lexicon.zipf(word)
        if word in PLACES or word in CALENDAR or _PERIOD.fullmatch(word):
            return -4.0
        if zipf > 5.0:
            return -1.0
        if len(word) < 3:
            return 0.5 if zipf < 4.3 else -2.0
        return 2.0 if len(word) == 3 or self._lexicon.is_ordinary(word) else clip(8.7 - 1.5 * zipf, 2.0, 4.5)

    def _prior_of_trimmed(self, name: str) -> float:
        """A common word needs its "Group" or "Holdings" to be a name at all."""
        zipf = self._lexicon.zipf(name.lower())
        if zipf > 5.2:
            return -4.0
        return (
            NEEDS_A_SIGN
            if zipf > 3.9 and self._lexicon.is_ordinary(name.lower())
            else self._prior(name) - 0.8
        )
