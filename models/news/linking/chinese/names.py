"""The ways that Chinese news writes a company, derived from its names in the master."""

import re
from collections.abc import Iterator, Sequence

from models.news.linking.chinese.name_statistics import NameStatistics, bare_name
from models.news.linking.chinese.short_forms import ONLY_IN_CONTEXT, short_forms
from models.news.names import Name, clip
from models.news.text.chinese import ADJECTIVES, FACILITIES, FIRMS, LEGAL_SUFFIX
from models.news.text.lexicon import Lexicon, WordClass

COMMON_WORD = 2.95  # On the Zipf scale.
LONGEST_PHRASE = 8  # A longer name is never ordinary text.

_LEGAL_SUFFIX = re.compile(f"{LEGAL_SUFFIX}$")


def chinese_names(
    given: Sequence[str], entities: tuple[str, ...], fame: int, statistics: NameStatistics
) -> Iterator[Name]:
    """`given` starts with the current name, and goes on with the legal one and aliases."""
    given = ["".join(name.split()) for name in given]
    for name in given:
        former = bare_name(name) != bare_name(given[0])
        for spelling, prior in _spellings(name, statistics, former=former, famous=fame > 0):
            famous = fame >= (1 if prior >= 2 else 2)  # The commoner the words, the more it takes.
            yield Name(spelling, entities, "listed", prior, _commonness(spelling, statistics), famous)
    for spelling, prior in short_forms(given, fame, statistics):
        just_a_word = prior <= ONLY_IN_CONTEXT and statistics.lexicon.zipf(spelling) >= COMMON_WORD
        yield Name(spelling, entities, "short", prior, float(just_a_word))


def _spellings(
    name: str, statistics: NameStatistics, *, former: bool, famous: bool
) -> Iterator[tuple[str, float]]:
    """The name as it is, without the exchange's marks, and without its legal suffix."""
    bare = bare_name(name)
    if bare != name:
        yield name, 5.0
    if len(bare) > 2 or bare == name:
        prior = _prior(bare, statistics)
        if former and bare != name:
            prior = min(prior, -2.0)  # It may have been cut short to fit the mark.
        elif former and _may_be_a_phrase(bare, statistics.lexicon):
            prior = min(prior, -0.5)  # By now it is as often just the phrase.
        elif bare.endswith(FACILITIES):
            prior = min(prior, -0.3)
        elif famous and 0 < statistics.lexicon.zipf(bare) < COMMON_WORD:
            prior = min(prior + 1.2, 3.0)  # The company may be why the word is known at all.
        yield bare, prior
    if len(trading := _LEGAL_SUFFIX.sub("", bare)) > 4 and trading != bare:
        yield trading, min(_prior(trading, statistics), 2.0) - 1.0


def _prior(name: str, statistics: NameStatistics) -> float:
    """The less often the same characters occur in ordinary text, the higher."""
    if len(name) > LONGEST_PHRASE:
        return 6.0
    word_class = statistics.lexicon.word_class(name)
    if word_class is WordClass.ORGANISATION:
        return 3.0
    # Whoever lists a name of two characters means it, and a long proper name has few bearers.
    floor = -1.5 if len(name) == 2 else 1.5 if len(name) > 3 and word_class is WordClass.PROPER else -3.8
    ceiling = (
        2.0
        if _is_place_and_trade(name, statistics)
        else 3.0
        if _reads_as_words(name, statistics.lexicon)
        else 5.0
    )
    if _is_a_rare_word(name, statistics):
        ceiling = 1.5
    return clip(3 * (3.0 - _zipf(name, statistics.lexicon)) - (word_class is WordClass.PLACE), floor, ceiling)


def _commonness(name: str, statistics: NameStatistics) -> float:
    """Above zero for a word, or for a phrase that often stands before a noun."""
    if len(name) > LONGEST_PHRASE or statistics.lexicon.word_class(name) is WordClass.ORGANISATION:
        return 0.0
    if zipf := statistics.lexicon.zipf(name):
        return 1.0 if zipf >= COMMON_WORD and len(name) < 4 else 0.6
    if _is_place_and_trade(name, statistics) or _zipf(name, statistics.lexicon) >= 1.8:
        return 1.0
    return 0.6 if _is_a_rare_word(name, statistics) else 0.2 * name.endswith(FACILITIES)


def _zipf(name: str, lexicon: Lexicon) -> float:
    """Words keep company more often than chance would have it, and short phrases most of all."""
    return lexicon.zipf(name) or lexicon.phrase_zipf(name) + 0.7 * (len(name) < 4)


def _is_a_rare_word(name: str, statistics: NameStatistics) -> bool:
    """Too rare for the lexicon, but a thing or a place, or an adjective and a word: 两面针, 黑牡丹."""
    described = name.startswith(ADJECTIVES) and statistics.lexicon.zipf(name[1:]) > 0
    return (
        len(name) == 3 and not statistics.lexicon.zipf(name) and (described or name in statistics.rare_words)
    )


def _reads_as_words(name: str, lexicon: Lexicon) -> bool:
    return len(name) > 2 and not name.endswith(("股份", "集团", "控股")) and lexicon.phrase_zipf(name) > 0


def _may_be_a_phrase(name: str, lexicon: Lexicon) -> bool:
    """Not with a legal suffix, nor if the language has it as a long name of its own, like 国泰君安."""
    own_name = len(name) > 3 and lexicon.word_class(name) in (WordClass.PROPER, WordClass.ORGANISATION)
    return _reads_as_words(name, lexicon) and not own_name and not _LEGAL_SUFFIX.search(name, 4)


def _is_place_and_trade(name: str, statistics: NameStatistics) -> bool:
    """中国电影 and 深圳能源 are also just what they say."""
    place, trade = name[:2], name[2:]
    common_noun = (
        statistics.lexicon.word_class(trade) is WordClass.NOUN and statistics.lexicon.zipf(trade) > 3.3
    )
    return common_noun and trade not in FIRMS and statistics.is_registered_in(place)
