"""A headline as hashed terms, and how rare and how often read each term was in the training news."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from models.arrays import Floats, Indices
from models.events.types import Log

TERMS = 1 << 17  # Words are hashed into this many terms, so one that training never saw still has a place.
LONGEST_TITLE = 300
_HAN = "\u3400-\u9fff"
# Chinese has no spaces, so every pair of neighbouring characters counts as a word.
_WORD = re.compile(rf"(?=([{_HAN}]{{2}}))|(\d+(?:[.,]\d+)*|[^\W\d_{_HAN}]+)")


def word_list(text: str) -> list[str]:
    return [pair or word for pair, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold())]


def words_of(text: str) -> frozenset[str]:
    return frozenset(word_list(text[:LONGEST_TITLE]))


def term_of(word: str) -> int:
    return crc32(word.encode()) % TERMS


def terms_of(texts: Sequence[frozenset[str]]) -> tuple[Indices, Indices]:
    """Where each text's terms start, shape (texts + 1,), and the terms."""
    terms = [sorted(set(map(term_of, words))) for words in texts]
    starts = np.cumsum([0, *map(len, terms)], dtype=np.int32)
    return starts, np.array([term for own in terms for term in own], np.int32)


@dataclass(frozen=True)
class TermStatistics:
    idf: Floats  # (TERMS,): inverse document frequency.
    click_prior: Floats  # (TERMS,): the log of how much more often than usual a headline with it is read.

    @classmethod
    def learn(cls, log: Log) -> "TermStatistics":
        starts, terms = terms_of([words_of(article.title) for article in log.articles])
        readers = dict.fromkeys((article.id for article in log.articles), 0)
        for _, article_id in {(click.user_id, click.article_id) for click in log.clicks}:
            if article_id in readers:
                readers[article_id] += 1
        response = np.log1p(np.array(list(readers.values()), float))
        usual = response.mean() if response.any() else 0.0
        uses = np.bincount(terms, minlength=TERMS)
        observed = np.bincount(terms, np.repeat(response, np.diff(starts)), minlength=TERMS)
        smoothing = 2.0  # A rare word counts as average until it has had a few readers.
        return cls(
            idf=(1 + np.log((len(log.articles) + 1) / (uses + 1))).astype(np.float32),
            click_prior=np.log((observed + smoothing) / (uses * usual + smoothing)).astype(np.float32),
        )
