"""Words, and word2vec vectors for them from the user's own news."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from models.arrays import Floats
from models.events.keys import key_of
from models.news.text.plain import HAN, Normaliser

MAX_WORDS = 100_000
BUCKETS = 4096
# Chinese is read a character at a time: the convolutions put the words together.
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_NORMALISER = Normaliser({})


def words_of(text: str) -> list[str]:
    return _WORD.findall(_NORMALISER.plain(text).text.casefold())


class Vocabulary:
    """Numbers words from 1. An unknown word gets a bucket by its hash, so two uses of it still match."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._numbers = {word: number for number, word in enumerate(words, 1)}

    @classmethod
    def of(cls, sentences: Iterable[list[str]]) -> "Vocabulary":
        counts = Counter(word for sentence in sentences for word in sentence)
        return cls([word for word, count in counts.most_common(MAX_WORDS) if count > 1])

    def __len__(self) -> int:
        return 1 + len(self.words) + BUCKETS

    def numbers(self, words: Iterable[str]) -> list[int]:
        known, first_bucket = self._numbers, 1 + len(self.words)
        return [known.get(word) or first_bucket + key_of(word) % BUCKETS for word in words]


def word_vectors(sentences: list[list[str]], vocabulary: Vocabulary, dim: int, seed: int) -> Floats:
    """(len(vocabulary), dim), each about √dim long. Row 0 pads, and buckets are random."""
    from gensim.models import Word2Vec

    vectors = np.random.default_rng(seed).standard_normal((len(vocabulary), dim), dtype=np.float32)
    vectors[0] = 0
    if len(vocabulary.words) > dim:  # Fewer words cannot be whitened, and have nothing to teach.
        passes = int(np.clip(2_000_000 // sum(map(len, sentences)), 2, 20))
        # One worker, so that a seed repeats.
        model = Word2Vec(sentences, vector_size=dim, min_count=2, sg=1, epochs=passes, workers=1, seed=seed)
        vectors[1 : 1 + len(vocabulary.words)] = _whitened(model.wv[vocabulary.words])
    return vectors


def _whitened(vectors: Floats) -> Floats:
    """On a small corpus, word2vec's vectors all point much the same way. This spreads them out."""
    spread = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False).U
    lengths = np.linalg.norm(spread, axis=1, keepdims=True)
    return np.asarray(spread / lengths * np.sqrt(vectors.shape[1]), dtype=np.float32)
