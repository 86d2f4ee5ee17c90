"""The threads of the recent news, and the search for the one that a new article belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import log2
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from models.events.types import Article
from models.news.headlines.terms import words_in
from models.news.importance.scale import IMPORTANT, shifted
from models.news.threads.claim import Claim, ClaimReader, shared
from models.news.threads.comparison import Match, compare, undoes

HOUR = 3600.0
REWRITE_SECONDS = 24 * HOUR  # Later than this, only the very same headline is the same story.
# These happen again in the same words, so even a copy counts only within the session.
RECURRING, SESSION_SECONDS = frozenset(("move", "halt", "market")), 6 * HOUR
MIN_HASHES = 3
BUCKET_SIZE = 8  # So that a common word cannot make a search slow.
CORROBORATION = 0.2  # Log odds of importance for each doubling of a thread's sources.
MOST_SOURCES = 8


@dataclass(slots=True, eq=False)
class Thread:
    id: str  # That of the first of its articles to arrive.
    sources: frozenset[str] = frozenset()
    undone: float = 0.0  # The importance of the earlier news that it undoes.

    def importance(self, article: Article) -> float:
        """The article's own or that of what it undoes, raised if several sources report the event."""
        importance = max(article.importance, self.undone)
        if len(self.sources) < 2:
            return importance
        return round(shifted(importance, CORROBORATION * log2(min(len(self.sources), MOST_SOURCES))), 3)


class _Member(NamedTuple):
    published_at: float
    id: str
    version: tuple[object, ...]
    claim: Claim
    thread: Thread


class ThreadIndex:
    """Articles are compared only if they have the same subjects, and share a bucket: that of their kind of
    event, or of one of their words that hash lowest. Nothing depends on the process or the clock, so the same
    articles in the same order give the same threads everywhere.
    """

    def __init__(self, window: float) -> None:
        self._window = window
        self._members: dict[str, _Member] = {}
        self._buckets: dict[tuple[object, ...], tuple[_Member, ...]] = {}
        self._sweep_at = 1024

    def add(self, article: Article, claims: ClaimReader) -> Thread:
        """An article keeps its thread when it is corrected or linked again."""
        known, version = self._members.get(article.id), (article.title, article.published_at, article.linker)
        if known and known.version == version:
            return known.thread
        subjects, claim = shared(frozenset(article.subjects)), claims.read(article)
        keys = [(subjects, key) for key in _bucket_keys(claim, bool(subjects))]
        if known:
            thread = known.thread
        else:
            rivals = {member.id: member for key in keys for member in self._buckets.get(key, ())}
            found = self._search(article, claim, len(subjects), rivals.values())
            thread = found or Thread(article.id, undone=_undone(article, claim, rivals.values()))
        if article.source:
            thread.sources = shared(thread.sources | {article.source.casefold()})
        self._members[article.id] = member = _Member(article.published_at, article.id, version, claim, thread)
        for key in keys:
            self._buckets[key] = (*self._buckets.get(key, ()), member)[-BUCKET_SIZE:]
        return thread

    def get(self, article_id: str) -> Thread | None:
        member = self._members.get(article_id)
        return member.thread if member else None

    def is_copy(self, earlier: Article, later: Article) -> bool:
        """Whether `later` says just what `earlier` does, and so is no newer a version of it."""
        if earlier.body != later.body or earlier.importance != later.importance:
            return False
        first, second = self._members.get(earlier.id), self._members.get(later.id)
        if not first or not second or (second.claim.revised and earlier.title != later.title):
            return False
        a, b = first.claim, second.claim
        return a.words == b.words and set(words_in(b.title)) <= set(words_in(a.title))

    def forget_before(self, moment: float) -> None:
        """Sweeps only when the index has doubled, so the cost to an article is constant."""
        if len(self._members) < self._sweep_at:
            return
        self._members = {id_: each for id_, each in self._members.items() if each.published_at >= moment}
        self._buckets = {
            key: bucket for key, bucket in self._buckets.items() if any(m.id in self._members for m in bucket)
        }
        self._sweep_at = 2 * len(self._members) + 1024

    def _search(
        self, article: Article, claim: Claim, subjects: int, rivals: Iterable[_Member]
    ) -> Thread | None:
        ruled_out: set[Thread] = set()
        for rival in sorted(rivals, key=attrgetter("published_at", "id"), reverse=True):
            apart = article.published_at - rival.published_at
            if rival.thread in ruled_out or abs(apart) >= self._longest_gap(claim, rival.claim):
                continue
            match = compare(*((rival.claim, claim) if apart >= 0 else (claim, rival.claim)), subjects)
            if match is Match.SAME:
                return rival.thread
            if match is Match.REVERSAL and apart >= 0 and subjects and rival.claim.event == claim.event:
                return None  # Halted, resumed and halted again is three events.
            if match is not Match.UNRELATED:
                ruled_out.add(rival.thread)
        return None

    def _longest_gap(self, a: Claim, b: Claim) -> float:
        if a.event in RECURRING:
            return SESSION_SECONDS
        return self._window if a.title == b.title else REWRITE_SECONDS


def _undone(article: Article, claim: Claim, rivals: Iterable[_Member]) -> float:
    """Whoever was told of an event needs to hear that it is off, however mild the words."""
    if not article.subjects:
        return 0.0
    important = (rival for rival in rivals if rival.claim.importance >= IMPORTANT)
    recent = (
        rival for rival in important if 0 <= article.published_at - rival.published_at < REWRITE_SECONDS
    )
    return max((rival.claim.importance for rival in recent if undoes(rival.claim, claim)), default=0.0)


def _bucket_keys(claim: Claim, has_subjects: bool) -> list[object]:
    # One Chinese character is too common to find a story by.
    shingles = set(claim.sequence if claim.title.isascii() else map("".join, pairwise(claim.sequence)))
    lowest = sorted(map(crc32, map(str.encode, shingles)))[:MIN_HASHES]
    return [*lowest, claim.title, *([claim.event] if has_subjects else [])]
