"""The tagger's tokens: a Chinese character, or a word, number or mark of any other script."""

import re
from array import array
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.news.text.lexicon import Lexicon, WordClass
from models.news.text.plain import HAN, has_han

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
_SPACED_PIECE = re.compile(r"\s*+(?:[^\W\d_]+|\d+|\S)")
_SHAPES = (str.islower, str.istitle, str.isupper, str.isalpha, str.isdigit)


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
        self._rows = lru_cache(maxsize=1 << 16)(self._packed_rows)

    def __call__(self, text: str) -> Tokens:
        pieces = self._chinese_pieces(text) if has_han(text) else _SPACED_PIECE.findall(text)
        rows = np.frombuffer(b"".join(map(self._rows, pieces)), np.int64).reshape(-1, 6)
        ends = rows[:, 4].cumsum()
        return Tokens((ends - rows[:, 5]).tolist(), ends.tolist(), rows[:, :4].copy())

    def _chinese_pieces(self, text: str) -> list[str]:
        ends = [start + len(word) for start, word, _ in words_of(text, self._lexicon)]
        return [text[start:end] for start, end in pairwise((0, *ends))]

    def _packed_rows(self, piece: str) -> bytes:
        """For each token of a word with the space before it: its features, its advance and its length."""
        word = piece.lstrip()
        gap = len(piece) - len(word)
        unit = unit_of(word)
        number = self._vocabulary.get
        word_class = self._lexicon.word_class(unit)
        rarity = 2 * int(2 * self._lexicon.zipf(unit)) + piece[:gap].endswith(" ")
        if has_han(word):
            shapes = [6] if len(word) == 1 else [7, *[8] * (len(word) - 2), 9]  # Alone, first, within, last.
            tokens = [(character, word, shape, 1) for character, shape in zip(word, shapes, strict=True)]
        else:
            shape = next((shape for shape, fits in enumerate(_SHAPES) if fits(word)), len(_SHAPES))
            tokens = [(unit, unit[-3:], shape, len(word))]
        rows = array("q")
        for token, within, shape, length in tokens:
            features = number(token, UNKNOWN), number(within, UNKNOWN), shape * len(WordClass) + word_class
            rows.extend((*features, rarity, gap + length, length))
            gap = 0
        return rows.tobytes()
