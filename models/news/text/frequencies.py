"""Builds the lexicon from the data that wordfreq ships. Only training imports this."""

import gzip
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from wordfreq import get_frequency_list
from wordfreq.util import data_path

from models.news.text.lexicon import LONGEST_CHINESE_WORD, Lexicon, WordClass
from models.news.text.plain import HAN

RAREST = 2.3  # Words below this Zipf frequency are as good as unknown.

_CHINESE_WORD = re.compile(f"[{HAN}]{{1,{LONGEST_CHINESE_WORD}}}")
_WORD_ENDINGS = ("ed", "ing", "ly", "al", "ive", "ish", "ous", "ful", "less")
_PARTS_OF_SPEECH = {
    **dict.fromkeys(("n", "vn"), WordClass.NOUN),
    **dict.fromkeys(("nr", "nrt", "nrfg", "nz"), WordClass.PROPER),
    **dict.fromkeys(("nt", "j"), WordClass.ORGANISATION),  # j marks abbreviations.
    "ns": WordClass.PLACE,
}


@cache
def build_lexicon(*, chinese: bool) -> Lexicon:
    every_word = dict(_frequencies("en", 1.0))
    frequencies = {
        w: zipf for w, zipf in every_word.items() if zipf >= RAREST and w.isascii() and w.isalpha()
    }
    sorts = {word: _english_class(word, every_word) for word in frequencies}
    simplified: dict[int, str] = {}
    if chinese:
        frequencies |= {w: zipf for w, zipf in _frequencies("zh", RAREST) if _CHINESE_WORD.fullmatch(w)}
        sorts |= {word: word_class for word, word_class in _chinese_classes() if word in frequencies}
        # Read from the file, since the module that exposes it needs jieba.
        packed = gzip.decompress(Path(data_path("_chinese_mapping.msgpack.gz")).read_bytes())
        simplified = msgspec.msgpack.decode(packed, type=dict[int, str])
    return Lexicon(
        frequencies,
        {w: word_class for w, word_class in sorts.items() if word_class is not WordClass.WORD},
        simplified,
    )


def _frequencies(language: str, rarest: float) -> Iterator[tuple[str, float]]:
    # The list has a bucket for each hundredth of a power of ten, from the commonest down.
    for step, words in enumerate(get_frequency_list(language)[: round((9 - rarest) * 100) + 1]):
        zipf = (900 - step) / 100
        yield from ((word, zipf) for word in words)


def chinese_parts_of_speech() -> Iterator[tuple[str, str]]:
    """jieba's dictionary, which has many names too rare for the lexicon."""
    fields = Path(data_path("jieba_zh_orig.txt")).read_text(encoding="utf-8").split()
    return zip(fields[::3], fields[2::3], strict=True)


@cache
def rare_chinese_words() -> frozenset[str]:
    """The common nouns, places and set phrases of three characters that jieba's dictionary has."""
    parts = chinese_parts_of_speech()
    return frozenset(word for word, part in parts if len(word) == 3 and part in ("n", "ns", "l", "i"))


def _chinese_classes() -> Iterator[tuple[str, WordClass]]:
    parts = chinese_parts_of_speech()
    return ((word, _PARTS_OF_SPEECH[part]) for word, part in parts if part in _PARTS_OF_SPEECH)


def _english_class(word: str, zipf: dict[str, float]) -> WordClass:
    """wordfreq ignores case, but names give themselves away: they take "'s", and do not inflect."""
    stem = word.removesuffix("e")
    forms = (f"{word}s", f"{word}es", f"{stem}ed", f"{stem}ing", f"{word}ly", f"{word[:-1]}ies")
    # A far commoner form belongs to some other word, as "cities" is no plural of "Citi".
    inflected = max((gap for form in forms if (gap := zipf.get(form, 0.0) - zipf[word]) < 1.3), default=-9)
    possessive = zipf.get(f"{word}'s", 0.0) - zipf[word]
    if word.endswith("s"):  # These are seldom written with "'s", so go by what they are the plural of.
        singulars = {word[:-1], word.removesuffix("es"), re.sub("ies$", "y", word)} - {word}
        singular = max(sorted(singulars), key=lambda form: zipf.get(form, 0.0))
        if len(singular) > 2 and zipf.get(singular, 0.0) > max(zipf[word] - 0.6, 3.4):
            return (
                WordClass.WORD
                if _english_class(singular, zipf) in (WordClass.WORD, WordClass.OWNER)
                else WordClass.PROPER
            )
        return WordClass.WORD if zipf[word] > 4.2 and possessive < -2.3 else WordClass.PROPER
    if inflected > -0.8:
        return WordClass.OWNER if possessive > -1.45 else WordClass.WORD
    if inflected > -1.15 and possessive < -1.45:
        return WordClass.OWNER if possessive > -1.7 else WordClass.WORD
    if possessive < -2.15 and (zipf[word] > 3.2 or word.endswith(_WORD_ENDINGS)):
        return WordClass.WORD
    # Surnames and places have a plural now and then. Brands have none.
    return (
        WordClass.ORGANISATION
        if possessive > -1.8 and inflected < -2.6 and zipf[word] < 4.5
        else WordClass.PROPER
    )
