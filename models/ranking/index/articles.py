"""The articles that an engine knows: the window that feeds come from, and older ones that users have read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from models.arrays import Floats, Indices, Records
from models.embedding.space import Space
from models.events.keys import key_of
from models.events.types import Article
from models.graph.core import CoreGraph
from models.news.text.plain import Normaliser
from models.news.threads.claim import ClaimReader
from models.news.threads.index import ThreadIndex
from models.ranking.index.entries import ENTITIES, ENTRY, LINK, QUANTISED_SCALE, entries_of
from models.ranking.index.key_table import key_table, put, row_of
from models.ranking.index.labels import LABELS, labels_of
from models.ranking.index.neighbours import neighbour_table
from models.ranking.index.terms import TermStatistics, words_of
from models.ranking.settings import FeedSettings
from models.users.controls import Controls

PAST_ROWS = 100_000  # Beyond this the oldest rows are dropped, and fetched again if a profile needs them.


class WindowChanges(NamedTuple):
    fresh: list[Article]  # New to the window, and allowed.
    withdrawn: list[int]  # The keys of articles that feeds may hold, but that were corrected or barred.


class ArticleIndex:
    """Row i is `articles[i]`, `entries[i]`, and so on. Rows are only ever added, until `_make_room`."""

    def __init__(
        self,
        graph: CoreGraph,
        space: Space,
        terms: TermStatistics,
        settings: FeedSettings,
        controls: Controls,
        normaliser: Normaliser,
    ) -> None:
        self.graph, self.space, self.terms, self.settings = graph, space, terms, settings
        self.neighbours = neighbour_table(graph)
        self._controls = controls
        self._scratch: dict[str, Records] = {}
        self._claims = ClaimReader(graph.master.securities, normaliser)
        self.threads = ThreadIndex(settings.window)
        self.articles: list[Article | None] = []  # None: a click named it, but it never came.
        self.entries = np.zeros(1, ENTRY)
        self.labels = np.zeros(1, LABELS)
        self.has_entitlements = False  # Until one comes, no request need look for them.
        self.overflow = np.zeros(0, LINK)  # The entities that entries have no room for.
        self.vectors = np.zeros((1, space.entities.shape[1]), np.float32)
        self.quantised = self.vectors.astype(np.int8)
        self.rows = key_table(np.zeros(0, np.int64), 1)
        self.window: Indices = np.zeros(0, np.int32)  # Newest first, barred ones included.
        self._sort_keys = np.zeros(0)  # Their publication times, negated for searchsorted.
        self.end = 0.0  # The time at which the window ends.

    def find(self, article_id: str) -> int:
        return row_of(self.rows, key_of(article_id))

    def at(self, row: int) -> Article | None:
        return self.articles[row] if row >= 0 else None

    def scratch(self, name: str, length: int, dtype: DTypeLike) -> Records:
        """A work array of zeros. It is kept between calls, so a kernel must zero whatever it wrote."""
        if name not in self._scratch or len(self._scratch[name]) != length:
            self._scratch[name] = np.zeros(length, dtype)
        return self._scratch[name]

    def add(self, articles: Sequence[Article], wall_clock: float) -> WindowChanges:
        """Take in stories and corrections. Of two versions of an article, the later wins."""
        latest: dict[str, Article] = {}
        for article in articles:
            known = latest.get(article.id) or self.at(self.find(article.id))
            if known is None or article.supersedes(known) or self._only_fetched(article, known):
                latest[article.id] = article
        if not latest:
            return WindowChanges([], [])
        self._make_room(len(latest))
        replaced = np.array([row for id_ in latest if self.at(row := self.find(id_))], np.int32)
        withdrawn = self._withdraw(replaced)
        arrivals = sorted(latest.values(), key=lambda article: (article.published_at, article.id))
        self.end = max(self.end, min(arrivals[-1].published_at, wall_clock))
        start = self.end - self.settings.window

        rows = self._append(arrivals, start)
        self._slide(rows[::-1], replaced, start)
        self.entries["live"][rows] = live = [
            a.published_at > start and not self._controls.bars(a) for a in arrivals
        ]
        return WindowChanges(
            [article for article, shown in zip(arrivals, live, strict=True) if shown], withdrawn
        )

    def inherit(self, old: "ArticleIndex") -> None:
        """Take over `old`'s threads, so that their ids outlast a swap."""
        self.threads = old.threads
        self._make_room(len(old.window))  # Grow now, while there are no rows to copy.

    def relink(self, articles: Sequence[Article]) -> Indices:
        """Replace articles in the window with the same ones, linked anew. Gives the rows that changed."""
        changed = {}
        for article in articles:
            row = self.find(article.id)
            if (old := self.at(row)) and (old.entities, old.importance) != (
                article.entities,
                article.importance,
            ):
                changed[row] = article
            self.articles[row] = article
        rows = np.array(list(changed), np.int32)
        if changed:
            self.articles = self.articles.copy()  # Whatever was cached for the old list is out of date.
            entries, vectors = self._entries_of(list(changed.values()), -np.inf)
            entries["live"] = self.entries["live"][rows]
            self._write(rows, entries, vectors)
        return rows

    def add_fetched(self, keys: Sequence[int], articles: Sequence[Article | None]) -> bool:
        """Take in articles that were read, without putting them in the window. True if rows have moved."""
        # One may have arrived while it was being fetched.
        found = {
            key: article for key, article in zip(keys, articles, strict=True) if row_of(self.rows, key) < 0
        }
        moved = self._make_room(len(found))
        rows = self._append(
            [article or Article("", 0.0, "") for article in found.values()], np.inf, list(found)
        )
        for row, article in zip(rows, found.values(), strict=True):
            self.articles[row] = article
        return moved

    def enforce(self, rows: Indices) -> list[int]:
        """Apply the controls afresh to rows of the window, and give the keys of those that they now bar."""
        barred = np.array([self._controls.bars(article) for article in self.articles_at(rows)], bool)
        self.entries["live"][rows[~barred]] = True
        return self._withdraw(rows[barred])

    def in_window(self) -> list[Article]:
        return self.articles_at(self.window)

    def articles_at(self, rows: Indices) -> list[Article]:
        return [article for row in rows.tolist() if (article := self.articles[row])]

    def _only_fetched(self, article: Article, known: Article) -> bool:
        """A click can have its article fetched from the store just before the article itself arrives."""
        row = self.find(article.id)
        return row >= 0 and self.entries[row]["fetched"] and article.updated_at == known.updated_at

    def _withdraw(self, rows: Indices) -> list[int]:
        keys: list[int] = self.entries["key"][rows[self.entries["live"][rows]]].tolist()
        self.entries["live"][rows] = False
        return keys

    def _append(self, articles: list[Article], start: float, keys: Sequence[int] | None = None) -> Indices:
        entries, vectors = self._entries_of(articles, start)
        if keys is not None:
            entries["key"], entries["fetched"] = keys, True
        rows = np.arange(len(self.articles), len(self.articles) + len(articles), dtype=np.int32)
        self._write(rows, entries, vectors)
        self.labels[rows] = np.array(list(map(labels_of, articles)), LABELS)
        self.has_entitlements |= any(article.entitlement for article in articles)
        self.articles += articles
        put(self.rows, entries["key"].copy(), rows)
        return rows

    def _entries_of(self, articles: Sequence[Article], start: float) -> tuple[Records, Floats]:
        """Those published after `start` are also put in their threads."""
        titles = [words_of(article.title) for article in articles]
        entries, vectors, overflow = entries_of(
            articles, titles, self.graph, self.space, self.terms, self.neighbours, self.settings
        )
        if len(overflow):
            entries["overflow"] += len(self.overflow)
            self.overflow = np.concatenate((self.overflow, overflow))
        threads, importance = entries["thread"], entries["importance"]
        for i, article in enumerate(articles):
            if article.published_at > start:
                thread = self.threads.add(article, self._claims)
                threads[i], importance[i] = key_of(thread.id), thread.importance(article)
        return entries, vectors

    def _write(self, rows: Indices, entries: Records, vectors: Floats) -> None:
        self.entries[rows], self.vectors[rows] = entries, vectors
        self.quantised[rows] = np.rint(vectors * QUANTISED_SCALE)

    def _slide(self, added: Indices, replaced: Indices, start: float) -> None:
        """`added` is newest first. The window is sorted already, so they are only slotted in."""
        window, sort_keys = self.window, self._sort_keys
        if len(replaced):
            kept = ~np.isin(window, replaced)
            window, sort_keys = window[kept], sort_keys[kept]
        theirs = -self.entries["published"][added]
        places = np.searchsorted(sort_keys, theirs)
        window, sort_keys = np.insert(window, places, added), np.insert(sort_keys, places, theirs)
        inside = np.searchsorted(sort_keys, -start)
        self.window, self._sort_keys, left = window[:inside], sort_keys[:inside], window[inside:]
        self.entries["live"][left] = False
        for row, article in zip(left.tolist(), self.articles_at(left), strict=True):
            self.articles[row] = article.trace()
        self.threads.forget_before(start)

    def _make_room(self, extra: int) -> bool:
        """When the arrays are full, move the rows that are still wanted into ones half as large again."""
        if len(self.articles) + extra <= len(self.entries):
            return False
        current = self.rows["row"][self.rows["row"] >= 0]
        kept = np.concatenate((self.window, np.setdiff1d(current, self.window)[-PAST_ROWS:]))
        capacity = (len(kept) + extra) * 3 // 2 + 256
        self.entries, self.labels, self.vectors, self.quantised = (
            _moved(array, kept, capacity)
            for array in (self.entries, self.labels, self.vectors, self.quantised)
        )
        self._compact_overflow()
        self.articles = [self.articles[row] for row in kept.tolist()]
        self.rows = key_table(self.entries["key"][: len(kept)].copy(), capacity)
        self.window = np.arange(len(self.window), dtype=np.int32)
        return True

    def _compact_overflow(self) -> None:
        counts = np.maximum(self.entries["links"] - ENTITIES, 0)
        starts = counts.cumsum() - counts
        self.overflow = self.overflow[
            np.repeat(self.entries["overflow"] - starts, counts) + np.arange(counts.sum())
        ]
        self.entries["overflow"] = starts


def _moved(array: Records, kept: Records, capacity: int) -> Records:
    moved = np.zeros((capacity, *array.shape[1:]), array.dtype)
    moved[: len(kept)] = array[kept]
    return moved
