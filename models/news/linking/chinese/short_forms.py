"""The short forms that Chinese headlines use: 格力(电器), (贵州)茅台, 招(商银)行, 中(国)石化.

Thousands are derived and most are never used, so none is linked without some sign in the story. `fame`,
from 0 to 2, is how well known the company is. The commoner a word, the more it takes to claim it.
"""

from collections.abc import Iterator, Sequence

from models.news.linking.chinese.name_statistics import NameStatistics, bare_name
from models.news.text.lexicon import WordClass

ONLY_IN_CONTEXT = -7.0  # A prior that only the full name, elsewhere in the story, overcomes.
COMMONEST_CLAIM = (2.9, 3.6, 4.5)  # The Zipf frequency that each degree of fame reaches.


def short_forms(names: Sequence[str], fame: int, statistics: NameStatistics) -> Iterator[tuple[str, float]]:
    """Spellings and their priors. `names` starts with the current one."""
    current = bare_name(names[0])
    # To fit a mark in, the exchange shortens a name itself: G招行, ST康美.
    official = [bare for name in names if len(bare := bare_name(name)) == 2 and bare != name]
    for short in dict.fromkeys((*_halves(current, statistics), *official)):
        if not _is_abbreviation(short, current):
            yield short, ONLY_IN_CONTEXT
        elif names[0].startswith(short) and current in (
            short,
            f"{short}公司",
        ):  # All the name that 万科A has.
            yield short, _prior(short, 2, statistics) + 1.2
        else:
            # 东航 is known as an abbreviation, and is nobody's but 中国东航's.
            abbreviates = statistics.lexicon.word_class(
                short
            ) is WordClass.ORGANISATION and not current.startswith(short)
            yield short, _prior(short, max(fame, abbreviates), statistics) + 0.5 * (short in official)
    if len(current) == 4 and current.isalpha():
        yield from _abbreviations(current, fame, statistics)


def _halves(name: str, statistics: NameStatistics) -> Iterator[str]:
    if len(name) < 4:
        return
    head, tail = name[:-2], name[-2:]
    distinctive = len(head) > 2 or (statistics.heads[head] <= 4 and not statistics.is_place(head))
    if distinctive:
        yield head
    if len(name) == 4 and statistics.tails[tail] <= 2:
        coined = statistics.heads[head] > 1 and not statistics.lexicon.zipf(tail)
        if (coined or not distinctive) and not tail.endswith("业"):  # That is a trade, however rare.
            yield tail


def _prior(short: str, fame: int, statistics: NameStatistics) -> float:
    lexicon = statistics.lexicon
    zipf = lexicon.zipf(short)
    shared = zipf and statistics.heads[short] > 2 and fame < 2  # A group, with several listed members.
    if zipf >= COMMONEST_CLAIM[fame] or shared or statistics.is_place(short) or statistics.is_trade(short):
        return ONLY_IN_CONTEXT
    zipf = zipf or lexicon.phrase_zipf(short) + 1.0  # Its characters may meet by chance.
    doubt = 1.5 * max(zipf - 3.0, 0) + 0.5 * (lexicon.word_class(short) is WordClass.PLACE)
    return max((-0.3 if fame else -2.2) - doubt, ONLY_IN_CONTEXT)


def _abbreviations(name: str, fame: int, statistics: NameStatistics) -> Iterator[tuple[str, float]]:
    """中 for 中国, or a character from each half. The language has a word only for a name that it knows."""
    lexicon = statistics.lexicon
    if name.startswith("中国"):
        short = f"中{name[2:]}"
        known = lexicon.word_class(short) is WordClass.ORGANISATION and lexicon.zipf(short) < 3.2
        by_chance = lexicon.zipf(name[2:]) > 4.0  # 中 also means "among": 板块中|银行.
        yield short, 2.0 if known else ONLY_IN_CONTEXT if lexicon.zipf(short) else -1.5 * by_chance
    for short in (name[0] + name[3], name[0] + name[2], name[1] + name[3]) if fame else ():
        zipf = lexicon.zipf(short)
        if not zipf:
            yield short, -5.2
        elif short[0] != name[0] and lexicon.word_class(short) is not WordClass.ORGANISATION:
            continue  # Without the name's first character, a word is just that word.
        elif zipf < min(3.5, lexicon.zipf(name) + 0.6):
            yield short, 0.0
        elif (
            zipf < 3.5
            and lexicon.word_class(short) is WordClass.ORGANISATION
            and not statistics.is_trade(short)
        ):
            yield short, -2.5


def _is_abbreviation(short: str, name: str) -> bool:
    characters = iter(name)
    return all(character in characters for character in short)
