"""Telling which articles are one story: wire copies and light rewrites."""

import re
from collections import defaultdict, deque
from typing import NamedTuple
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser

from models.events.keys import key_of
from models.events.types import SUBJECT_SALIENCE, Article
from models.ranking.index.terms import LONGEST_TITLE, words_of

# Shares of their words that two texts have in common (Dice).
ALIKE = 0.7
AKIN = 0.25  # Headlines over the same opening, which would otherwise be taken for a provider's disclaimer.
SHORTEST_LEAD = 20  # Fewer words than this may be the same by chance.
REWRITE_SECONDS = 24 * 3600.0  # Later than this, only the very same words are the same story.
HANDLES = 4
KEPT = 12  # To a handle, so that a common word cannot make a look-up slow.

_UP = re.compile(
    r"\b(?:up|rise|rose|rais|lift|gain|jump|surg|beat|high|buy|profit|approv)|[增涨升盈买高]|上调"
)
_DOWN = re.compile(r"\b(?:down|fall|fell|cut|drop|slid|slump|miss|low|sell|loss|reject)|[减跌降亏卖低]|下调")


class Telling(NamedTuple):
    story: int
    published_at: float
    words: frozenset[str]  # Of the headline, or of the opening.
    title: frozenset[str]
    numbers: frozenset[str]  # In the headline.


class Stories:
    """Two articles are one story if they are about the same stocks, their headlines or their openings have
    nearly the same words, and the headlines do not contradict each other.

    Each is filed under the few of its words that hash lowest, which two similar texts nearly always share.
    """

    def __init__(self, window: float) -> None:
        self._window = window
        self._filed: defaultdict[int, deque[Telling]] = defaultdict(lambda: deque(maxlen=KEPT))
        self._sweep_at = 1024

    def story_of(self, article: Article, title: frozenset[str]) -> int:
        """File the article, and give the key of the first one that told its story."""
        subject = frozenset(
            e
            for e, salience in article.entities.items()
            if salience >= SUBJECT_SALIENCE and e.startswith("stock:")
        )
        title, lead = title or frozenset([article.title or article.id]), _opening(article.body)
        numbers = frozenset(word for word in title if word[0].isdigit())
        own, shelves = key_of(article.id), []
        for words in (title, lead) if len(lead) >= SHORTEST_LEAD else (title,):
            telling = Telling(own, article.published_at, words, title, numbers)
            for handle in sorted(map(crc32, map(str.encode, words)))[:HANDLES]:
                shelves.append((telling, self._filed[hash((subject, handle))]))
        copies = (other.story for telling, shelf in shelves for other in shelf if self._same(telling, other))
        story = next(copies, own)
        for telling, shelf in shelves:
            shelf.appendleft(telling if story == own else telling._replace(story=story))
        return story

    def forget_before(self, moment: float) -> None:
        """Sweeps only when the files have doubled, so the cost to an article is constant."""
        if len(self._filed) < self._sweep_at:
            return
        for handle, shelf in list(self._filed.items()):
            if all(telling.published_at < moment for telling in shelf):
                del self._filed[handle]
        self._sweep_at = 2 * len(self._filed) + 1024

    def _same(self, a: Telling, b: Telling) -> bool:
        if not (a.numbers <= b.numbers or a.numbers >= b.numbers) or _shared(a.words, b.words) < ALIKE:
            return False
        apart = abs(a.published_at - b.published_at)
        if a.title == b.title:
            return apart < self._window
        return (
            apart < REWRITE_SECONDS and _shared(a.title, b.title) >= AKIN and not _opposed(a.title, b.title)
        )


def _opening(body: str) -> frozenset[str]:
    if "<" not in body[:LONGEST_TITLE]:
        return words_of(body)
    page = LexborHTMLParser(body[:5000])
    page.strip_tags(["script", "style"])
    return words_of(" ".join(page.text(separator=" ").split()))


def _shared(a: frozenset[str], b: frozenset[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b))


def _opposed(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether the words in which two headlines differ say up in one and down in the other."""
    ours, theirs = " ".join(a - b), " ".join(b - a)
    return any(_UP.search(one) and _DOWN.search(other) for one, other in ((ours, theirs), (theirs, ours)))
