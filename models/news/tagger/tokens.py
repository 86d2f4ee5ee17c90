"""The tagger's tokens: a Chinese character, or a word, number or mark of any other script."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.news.text.lexicon import Lexicon, WordClass
from models.news.text.plain import HAN

# The columns of a token's features.
UNIT = 0  # The token itself, in the vocabulary.
WORD = 1  # The Chinese word that it is part of, or the ending of any other word.
SHAPE = 2  # Its capitals or its place in the Chinese word, with the class of that word.
RARITY = 3  # That word's Zipf frequency in half steps, and whether a space comes before.
HINT = 4  # The gazetteer's bits, for a tagger that has one.

UNKNOWN = 0
SHAPES = 10 * len(WordClass)
RARITIES = 2 * 18

_PIECE = re.compile(rf"([{HAN}]+)|[^\W\d_{HAN}]+|\d+|\S")
FeatureRow = tuple[int, int, int, int]


class Tokens(NamedTuple):
    starts: list[int]
    ends: list[int]
    features: NDArray[np.int64]  # (tokens, columns)


def words_of(text: str, lexicon: Lexicon) -> Iterator[tuple[int, str, bool]]:
    """Each word's start, its text, and whether it is Chinese."""
    for piece in _PIECE.finditer(text):
        if run := piece[1]:
            done = 0
            while done < len(run):
                word = lexicon.word_at(run, done)
                yield piece.start() + done, word, True
                done += len(word)
        else:
            yield piece.start(), piece[0], False


def unit_of(word: str) -> str:
    return "0" * min(len(word), 7) if word.isdigit() else word.lower()


class Tokeniser:
    def __init__(self, vocabulary: Mapping[str, int], lexicon: Lexicon) -> None:
        self._vocabulary = vocabulary
        self._lexicon = lexicon
        self._rows = lru_cache(maxsize=1 << 16)(self._describe)

    def __call__(self, text: str) -> Tokens:
        starts: list[int] = []
        ends: list[int] = []
        rows: list[FeatureRow] = []
        for start, word, chinese in words_of(text, self._lexicon):
            rows += self._rows(word, chinese, text[start - 1 : start] == " ")
            if chinese:
                starts += range(start, start + len(word))
                ends += range(start + 1, start + len(word) + 1)
            else:
                starts.append(start)
                ends.append(start + len(word))
        return Tokens(starts, ends, np.array(rows, np.int64).reshape(-1, 4))

    def _describe(self, word: str, chinese: bool, spaced: bool) -> list[FeatureRow]:
        number = self._vocabulary.get
        unit = unit_of(word)
        word_class = self._lexicon.word_class(unit)
        rarity = 2 * int(2 * self._lexicon.zipf(unit)) + spaced
        if not chinese:
            shape = (
                0
                if word.islower()
                else 1
                if word.istitle()
                else 2
                if word.isupper()
                else 3
                if word.isalpha()
                else 4
                if word.isdigit()
                else 5
            )
            return [
                (
                    number(unit, UNKNOWN),
                    number(unit[-3:], UNKNOWN),
                    shape * len(WordClass) + word_class,
                    rarity,
                )
            ]
        places = [6] if len(word) == 1 else [7, *[8] * (len(word) - 2), 9]  # Alone, first, within, last.
        return [
            (number(character, UNKNOWN), number(word, UNKNOWN), place * len(WordClass) + word_class, rarity)
            for character, place in zip(word, places, strict=True)
        ]
