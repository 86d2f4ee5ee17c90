"""The ways that Chinese news writes a company, derived from its names in the master."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from models.linking.chinese.words import FIRMS, LEGAL_SUFFIX, MARK_AFTER, MARK_BEFORE
from models.linking.lexicon import Lexicon, Sort
from models.linking.names import Form, Name, clip
from models.linking.text import HAN

COMMON_WORD = 2.95  # On the Zipf scale.
ONLY_IN_CONTEXT = -7.0  # A prior that only the full name, elsewhere in the story, overcomes.

_MARKED = re.compile(f"{MARK_BEFORE}?([{HAN}]{{2}}.*?){MARK_AFTER}?")
_LEGAL_SUFFIX = re.compile(f"{LEGAL_SUFFIX}$")
_ALL_HAN = re.compile(f"[{HAN}]+")


def bare_name(name: str) -> str:
    """Without the exchange's marks: "*ST康美" is "康美", and "万 科A" is "万科"."""
    name = "".join(name.split())
    return marked[1] if (marked := _MARKED.fullmatch(name)) else name


class ChineseNames:
    def __init__(self, lexicon: Lexicon, names: Sequence[str], legal_names: Sequence[str]) -> None:
        self._lexicon = lexicon
        bare = set(map(bare_name, names))
        self._heads = Counter(name[:2] for name in bare if len(name) > 3)
        self._tails = Counter(name[-2:] for name in bare if len(name) > 3)
        self._legal_heads = Counter(name[:2] for name in legal_names)

    def of(self, names: Sequence[str], entities: tuple[str, ...], fame: int) -> Iterator[Name]:
        """`names` starts with the current one. With more `fame`, 0 to 2, it claims commoner words."""
        prominent = fame > 0
        names = ["".join(name.split()) for name in names]
        current = bare_name(names[0])
        official = {bare for name in names if (bare := bare_name(name)) != name}
        spellings: list[tuple[str, Form, float]] = []
        for name in names:
            spellings += self._given(name, prominent, former=bare_name(name) != current)
        for short in dict.fromkeys(
            (*self._halves(current), *(bare for bare in map(bare_name, names) if len(bare) == 2))
        ):
            if short in official and not _is_abbreviation(short, current):
                spellings.append((short, "short", ONLY_IN_CONTEXT))
            else:
                # 东航 is known as an abbreviation, and is nobody's but 中国东航's.
                abbreviates = self._lexicon.sort(short) is Sort.ORGANISATION and not current.startswith(short)
                prior = self._prior_of_short(short, max(fame, abbreviates), official=short in official)
                spellings.append((short, "short", prior))
        spellings += ((short, "short", prior) for short, prior in self._abbreviations(current, prominent))
        for spelling, form, prior in spellings:
            yield Name(
                spelling, entities, form, prior, self._commonness(spelling) if form == "listed" else 0.0
            )

    def _given(self, name: str, prominent: bool, *, former: bool) -> Iterator[tuple[str, Form, float]]:
        bare = bare_name(name)
        if bare != name:
            yield name, "listed", 5.0
        if len(bare) > 2 or bare == name:
            prior = self._prior_of_whole(bare)
            if former and bare != name:  # The exchange cuts a name short to fit its mark in.
                prior = min(prior, 0.5)
            elif former and self._lexicon.phrase_zipf(bare) > 0 and not bare.endswith(FIRMS):
                prior = min(prior, 2.0) - 1.5
            elif (
                prominent and 0 < self._lexicon.zipf(bare) < COMMON_WORD
            ):  # It may have made the word common.
                prior = min(prior + 1.2, 3.0)
            yield bare, "listed", prior
        if len(trading := _LEGAL_SUFFIX.sub("", bare)) > 4 and trading != bare:
            yield trading, "listed", min(self._prior_of_whole(trading), 2.0) - 1.0

    def _prior_of_whole(self, name: str) -> float:
        sort = self._lexicon.sort(name)
        if sort is Sort.ORGANISATION or len(name) > 8:
            return 3.0 if len(name) <= 8 else 6.0
        # Whoever lists a name of two characters means it, and a long proper name has few bearers.
        floor = -1.5 if len(name) == 2 else 1.5 if len(name) > 3 and sort is Sort.PROPER else -3.8
        prior = clip(3 * (3.0 - self._zipf(name)) - (sort is Sort.PLACE), floor, 5.0)
        return min(prior, 2.0 if self._is_place_and_trade(name) else 3.0 if name.endswith(FIRMS[:2]) else 5.0)

    def _zipf(self, name: str) -> float:
        """Words keep company more often than chance would have it, and short phrases most of all."""
        return self._lexicon.zipf(name) or self._lexicon.phrase_zipf(name) + 0.7 * (len(name) < 4)

    def _is_place_and_trade(self, name: str) -> bool:
        """中国电影 and 深圳能源 are also just what they say."""
        trade = name[2:]
        common_noun = self._lexicon.sort(trade) is Sort.NOUN and self._lexicon.zipf(trade) > 4.2
        return common_noun and trade not in FIRMS and self._is_registered_in(name[:2])

    def _commonness(self, name: str) -> float:
        """Above zero for a common word, or for a phrase such as a place and a trade."""
        if self._lexicon.sort(name) is Sort.ORGANISATION or len(name) > 8:
            return 0.0
        if zipf := self._lexicon.zipf(name):
            return 1.0 if zipf >= COMMON_WORD and len(name) < 4 else 0.6
        return float(self._is_place_and_trade(name) or self._zipf(name) >= 1.8)

    def _halves(self, name: str) -> Iterator[str]:
        """The distinctive part: 格力(电器), (贵州)茅台."""
        if len(name) < 4:
            return
        head, tail = name[:-2], name[-2:]
        if not self._is_place(head) and (len(head) > 2 or self._heads[head] <= 4):
            yield head
        elif (
            len(name) == 4
            and self._tails[tail] <= 2
            and self._lexicon.zipf(tail) < 4.5
            and not self._is_place(tail)
        ):
            yield tail
        if (
            len(name) == 4
            and self._tails[tail] == 1
            and self._heads[head] > 1
            and not self._lexicon.zipf(tail)
        ):
            yield tail

    def _is_place(self, word: str) -> bool:
        well_known = self._lexicon.sort(word) is Sort.PLACE and self._lexicon.zipf(word) > 4.05
        return well_known or self._is_registered_in(word)

    def _is_registered_in(self, word: str) -> bool:
        """Legal names start with where the company is registered, and short names mostly leave that out."""
        return word == "中国" or self._legal_heads[word] >= self._heads[word] + 2

    def _prior_of_short(self, short: str, fame: int, *, official: bool) -> float:
        zipf = self._lexicon.zipf(short)
        if zipf >= 4.5 or (zipf >= (2.9, 3.6, 4.5)[fame] and not official) or self._is_place(short):
            return ONLY_IN_CONTEXT  # Somebody or something else has made the word common.
        if not zipf:
            zipf = self._lexicon.phrase_zipf(short) + 1.0  # Its characters may meet by chance.
        place = self._lexicon.sort(short) is Sort.PLACE
        claim = (-0.3 if fame else -2.2) + 0.5 * official
        return max(claim - 1.5 * max(zipf - 3.0, 0) - 0.5 * place, ONLY_IN_CONTEXT)

    def _abbreviations(self, name: str, prominent: bool) -> Iterator[tuple[str, float]]:
        """A character from each half, as 招(商银)行, or 中 for 中国."""
        if len(name) != 4 or not _ALL_HAN.fullmatch(name):
            return
        if name.startswith("中国"):
            short = f"中{name[2:]}"
            known = self._lexicon.sort(short) is Sort.ORGANISATION and self._lexicon.zipf(short) < 3.25
            yield short, 2.0 if known else -3.0 if self._lexicon.zipf(short) else 0.0
        for short in (name[0] + name[3], name[0] + name[2], name[1] + name[3]) if prominent else ():
            zipf = self._lexicon.zipf(short)
            if not zipf:
                yield short, -4.6
            elif zipf < 3.5 and (
                zipf <= self._lexicon.zipf(name) + 0.6 or self._lexicon.sort(short) is Sort.ORGANISATION
            ):
                yield short, 0.0 if self._lexicon.zipf(name) else -1.5


def _is_abbreviation(short: str, name: str) -> bool:
    characters = iter(name)
    return all(character in characters for character in short)
