"""The short forms that English headlines use: Goldman (Sachs), Citi(group), (Walt) Disney, P&G."""

import re
from collections.abc import Iterator, Mapping, Sequence

from models.news.text.english import PARTICLES, PLACES
from models.news.text.lexicon import ORDINARY, Lexicon, WordClass

DISTINCT = 2.0  # The prior of a form that nothing else is called.
NEEDS_A_SIGN = -0.65  # That of a form which is linked only if the story gives some reason.

_JOINT = re.compile(r"(?<=[a-z]{2})(?=-?[A-Z])|(?=group$|corp$)")


def short_forms(
    words: Sequence[str], symbol: str, lexicon: Lexicon, first_words: Mapping[str, int]
) -> Iterator[tuple[str, float]]:
    """Spellings and their priors. `first_words` counts how the master's names begin, in lower case."""
    yield from _beginnings(words, lexicon)
    for word, following in _single_words(words, symbol, lexicon):
        lower = word.lower()
        too_general = lower in PLACES or first_words.get(lower, 0) > 3 or lexicon.zipf(lower) > 4.65
        if len(word) > 1 and "." not in word and not too_general:
            yield word, _prior_of_word(word, following.lower(), symbol, lexicon)
    yield from ((letters, DISTINCT) for letters in _abbreviations(words, symbol))


def initials_of(words: Sequence[str]) -> str:
    return "".join(word[0] for word in words if word not in PARTICLES).upper()


def _beginnings(words: Sequence[str], lexicon: Lexicon) -> Iterator[tuple[str, float]]:
    """The first two words or more."""
    for size in range(2, len(words)):
        phrase, last = " ".join(words[:size]).rstrip(",."), words[size - 1]
        if last not in PARTICLES and len(last.rstrip(".")) > 1 and phrase.lower() not in PLACES:
            plain = all(
                w in PARTICLES or w in PLACES or lexicon.is_ordinary(w) for w in phrase.lower().split()
            )
            yield phrase, NEEDS_A_SIGN if plain else DISTINCT


def _single_words(words: Sequence[str], symbol: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """The first word, its first part, or the founder's surname, each with the word that follows it."""
    first, last = words[0].rstrip(","), words[-1]
    if len(words) > 1:
        yield first, words[1]
        if symbol[0] == last[0] != first[0] and not lexicon.is_ordinary(last.lower()):
            yield last, ""
    part = _JOINT.split(first)[0]
    if (
        3 < len(part) < len(first)
        and lexicon.zipf(part.lower()) < 3.7
        and not lexicon.is_ordinary(part.lower())
    ):
        yield part, ""


def _prior_of_word(word: str, following: str, symbol: str, lexicon: Lexicon) -> float:
    zipf, word_class = lexicon.zipf(word.lower()), lexicon.word_class(word.lower())
    if word.upper() == symbol and zipf < 4.4:  # The company calls itself so.
        return 1.5 if len(word) > 2 else 0.5
    if len(word) < 4:
        return NEEDS_A_SIGN if zipf < 3.0 else -2.0
    if word_class in ORDINARY:
        return NEEDS_A_SIGN - 1.5 * max(zipf - 3.9, 0)
    if zipf < 3.0 or word_class is WordClass.ORGANISATION:
        return DISTINCT
    if lexicon.word_class(following) in (WordClass.PROPER, WordClass.ORGANISATION):
        if zipf >= 4.0:  # A given name.
            return -3.5
        if abs(lexicon.zipf(following) - zipf) < 0.5:  # Each is seldom used without the other.
            return 1.5
    return 0.5 if zipf < 3.45 else NEEDS_A_SIGN


def _abbreviations(words: Sequence[str], symbol: str) -> Iterator[str]:
    """Initials can be made up by the thousand, so only those that the symbol bears out are kept."""
    initials = initials_of(words)
    if len(words) == 3 and words[1] in ("&", "and") and symbol in (initials, "N".join(initials)):
        yield "&".join(initials)
    elif len(words) == 3 and words[1] == "of" and symbol.startswith(initials):
        yield "of".join(initials)
    elif len(initials) > 2 and initials == symbol:
        yield f"{initials}C"  # With the C of Company or Corporation.
