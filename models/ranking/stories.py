"""Telling which articles are one story: wire copies and light rewrites."""

from collections import defaultdict, deque
from typing import NamedTuple
from zlib import crc32

from models.events.keys import key_of
from models.events.types import Article
from models.ranking.entries import ABOUT
from models.ranking.words import words_of

ALIKE = 0.7  # The share of their words that two tellings of a story have in common (Dice).
SHORTEST_LEAD = 20  # Fewer words than this may be the same by chance.
HANDLES = 4
KEPT = 12  # To a handle, so that a common word cannot make a look-up slow.


class Telling(NamedTuple):
    story: int
    published_at: float
    words: frozenset[str]
    numbers: frozenset[str]


class Stories:
    """Two articles are one story if they are about the same stocks, and their headlines or their leads
    have nearly the same words and no conflicting numbers.

    Each is filed under the few of its words that hash lowest, which two similar texts nearly always share.
    """

    def __init__(self) -> None:
        self._filed: defaultdict[int, deque[Telling]] = defaultdict(lambda: deque(maxlen=KEPT))
        self._sweep_at = 1024

    def story_of(self, article: Article, title: frozenset[str]) -> int:
        """File the article, and give the key of the first one that told its story."""
        subject = frozenset(
            e for e, salience in article.entities.items() if salience >= ABOUT and e.startswith("stock:")
        )
        lead = words_of(article.body)
        texts = [title or frozenset([article.title or article.id])]
        if len(lead) >= SHORTEST_LEAD:
            texts.append(lead)
        numbers = frozenset(word for word in title if word[0].isdigit())
        shelves = [
            (words, self._filed[hash((subject, handle))])
            for words in texts
            for handle in sorted(map(crc32, map(str.encode, words)))[:HANDLES]
        ]
        copies = (other.story for words, shelf in shelves for other in shelf if _alike(words, numbers, other))
        story = next(copies, key_of(article.id))
        tellings = {words: Telling(story, article.published_at, words, numbers) for words in texts}
        for words, shelf in shelves:
            shelf.appendleft(tellings[words])
        return story

    def forget_before(self, moment: float) -> None:
        """Sweeps only when the files have doubled, so the cost to an article is constant."""
        if len(self._filed) < self._sweep_at:
            return
        for handle, shelf in list(self._filed.items()):
            if all(telling.published_at < moment for telling in shelf):
                del self._filed[handle]
        self._sweep_at = 2 * len(self._filed) + 1024


def _alike(words: frozenset[str], numbers: frozenset[str], other: Telling) -> bool:
    if not (numbers <= other.numbers or numbers >= other.numbers):
        return False
    return 2 * len(words & other.words) >= ALIKE * (len(words) + len(other.words))
