"""The words of each article's title and body, as hashes that one pass over memory can search."""

import re
from functools import lru_cache

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.events.types import Article
from models.news.text.plain import Normaliser
from models.ranking.index.articles import ArticleIndex

IN_BODY, IN_TITLE = 1, 2
_SEPARATOR, _LETTER, _UNSPACED = 0, 1, 2
_CLASSES = np.array([chr(code).isalnum() for code in range(1 << 16)], np.uint8)
# Thai, kana, Chinese and Hangul: a word may start at any of their characters.
for _first, _last in (
    (0x0E01, 0x0E4E),
    (0x3041, 0x30FA),
    (0x30FC, 0x30FC),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7A3),
):
    _CLASSES[_first : _last + 1] = _UNSPACED
_FNV_BASIS, _FNV_PRIME = 0x811C9DC5, 0x01000193
_PLURAL = ord("s")
_ESCAPE = re.compile(r"&#?\w{1,10};")


class WordIndex:
    """It is filled on demand, so a worker that is never searched pays nothing. It outlives a model swap."""

    def __init__(self) -> None:
        self._words, self._used = np.zeros(0, np.uint32), 0
        self._known: dict[
            str, tuple[int, tuple[int, int, int]]
        ] = {}  # By id: a hash of the text, and its span.
        self._entries: object = None  # The index replaces this array whenever it renumbers its rows.
        # For each row, where in `_words` its title starts, its body starts and it ends. -1 until it is read.
        self._spans = np.zeros((0, 3), np.int64)

    def catch_up(self, index: ArticleIndex, normaliser: Normaliser, most: int | None = None) -> bool:
        """Read up to `most` of the window's articles that are new to it. True if none is left."""
        if self._entries is not index.entries:
            self._entries, self._spans = index.entries, np.full((len(index.entries), 3), -1, np.int64)
        unread = index.window[self._spans[index.window, 0] < 0]
        for row, article in zip(unread[:most].tolist(), index.articles_at(unread[:most]), strict=True):
            version, known = hash((article.title, article.body)), self._known.get(article.id)
            if known is None or known[0] != version:
                known = version, self._append(article, index, normaliser)
                self._known[article.id] = known
            self._spans[row] = known[1]
        return most is None or len(unread) <= most

    def find(self, words: Records, rows: Indices) -> Floats:
        """For each row: IN_TITLE if its title has all of the words, IN_BODY if its text has, or else 0."""
        return _find(self._words, self._spans, rows, words)

    def _append(self, article: Article, index: ArticleIndex, normaliser: Normaliser) -> tuple[int, int, int]:
        title, body = (words_in(text, normaliser, singles=True) for text in (article.title, article.body))
        if self._used + len(title) + len(body) > len(self._words):
            self._compact(index, len(title) + len(body))
        start, middle = self._used, self._used + len(title)
        self._used = middle + len(body)
        self._words[start:middle], self._words[middle : self._used] = title, body
        return start, middle, self._used

    def _compact(self, index: ArticleIndex, extra: int) -> None:
        """Move the words of the articles that are still in the window into an array half as large again."""
        rows = dict(zip((article.id for article in index.in_window()), index.window.tolist(), strict=True))
        kept = [(id_, *known) for id_, known in self._known.items() if id_ in rows]
        needed = extra + sum(end - start for _, _, (start, _, end) in kept)
        words, used, self._known = np.zeros(needed * 3 // 2 + (1 << 18), np.uint32), 0, {}
        for id_, version, (start, middle, end) in kept:
            span = used, used + middle - start, used + end - start
            words[used : span[2]], used = self._words[start:end], span[2]
            self._known[id_] = version, span
            if self._spans[rows[id_], 0] >= 0:
                self._spans[rows[id_]] = span
        self._words, self._used = words, used


def words_in(text: str, normaliser: Normaliser, *, singles: bool = False) -> Records:
    """Hashes, mostly without repeats. Where a script has no spaces, each pair of characters is a word.

    So is a character that stands alone and, with `singles`, every character.
    """
    if "<" in text or _ESCAPE.search(text):
        text = normaliser.plain(text).text
    return _hashes(_codes(f" {text} "), _folds(normaliser), _CLASSES, singles)


@lru_cache(2)
def _folds(normaliser: Normaliser) -> Records:
    """What each character becomes. Looking it up in a kernel is far quicker than `str.translate`."""
    folded = normaliser.fold("".join(map(chr, range(len(_CLASSES)))))
    return _codes("".join(character.casefold()[0] for character in folded))


def _codes(text: str) -> Records:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@kernel
def _hashes(text: Records, folds: Records, classes: Records, singles: bool) -> Records:
    """`text` starts and ends with a space."""
    codes, kinds = np.empty(len(text), np.uint32), np.empty(len(text), np.uint8)
    for i, code in enumerate(text):
        codes[i] = folds[code] if code < len(folds) else code
        kinds[i] = classes[codes[i]] if codes[i] < len(classes) else _SEPARATOR
    words, recent, count, start = np.empty(2 * len(codes), np.uint32), np.zeros(2048, np.uint32), 0, 0
    for i in range(1, len(codes) - 1):
        if kinds[i] == _UNSPACED:
            if kinds[i + 1] == _UNSPACED:
                count = _add(words, count, recent, codes, i, i + 2)
            if singles or (kinds[i - 1] != _UNSPACED and kinds[i + 1] != _UNSPACED):
                count = _add(words, count, recent, codes, i, i + 1)
        elif kinds[i] == _LETTER:
            start = start if kinds[i - 1] == _LETTER else i
            if kinds[i + 1] != _LETTER:
                is_plural = codes[i] == _PLURAL and i - start >= 4
                count = _add(words, count, recent, codes, start, i if is_plural else i + 1)
    return words[:count]


@leaf
def _add(words: Records, count: int, recent: Records, codes: Records, start: int, end: int) -> int:
    word = _FNV_BASIS
    for i in range(start, end):
        word = (word ^ int(codes[i])) * _FNV_PRIME & 0xFFFFFFFF
        word ^= word >> 15
    if recent[word % len(recent)] == word:
        return count
    words[count] = recent[word % len(recent)] = word
    return count + 1


@kernel
def _find(words: Records, spans: Records, rows: Indices, wanted: Records) -> Floats:
    found = np.zeros(len(rows), np.float32)
    for place, row in enumerate(rows):
        start, middle, end = spans[row, 0], spans[row, 1], spans[row, 2]
        where = IN_TITLE
        for word in wanted:
            if where and not _has(words[start:middle], word):
                where = IN_BODY if _has(words[middle:end], word) else 0
        found[place] = where
    return found


@leaf
def _has(words: Records, word: int) -> bool:
    count = 0
    for i in range(len(words)):  # With no early exit, so that the loop is vectorised.
        count += words[i] == word
    return count > 0
