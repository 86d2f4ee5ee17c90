"""The recommender: articles, reads and profiles in, feeds out. Workers and replays both drive it."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices, Keys
from models.events.keys import key_of
from models.events.types import Article
from models.ranking.default.marks import MARK
from models.ranking.default.ranker import Default
from models.ranking.feed.feeds import Feeds, Heads, Tails
from models.ranking.feed.grounds import grounds_of
from models.ranking.feed.reasons import Reason, Reasons
from models.ranking.feed.selection import select
from models.ranking.others.reranked import Reranked
from models.ranking.rankers import ranker_of
from models.ranking.readers import Readers, readers_of, unjoined
from models.ranking.settings import FeedSettings
from models.ranking.view import View, view_of
from models.ranking.window.catalogue import Catalogue, Changes
from models.ranking.window.entries import ABOUT
from models.ranking.window.heat import Heat
from models.ranking.window.keytable import key_table
from models.ranking.window.ties import ties_of
from models.registry.model import Model
from models.users.controls import Controls
from models.users.history import Histories, histories_of
from models.users.profile import forget

# Ages stop growing when the news has been quiet this long, so an old log ranks as it did when it was new.
LONGEST_QUIET = 24 * 3600.0


class Story(NamedTuple):
    key: int  # Shared by wire copies and light rewrites.
    vector: Floats
    stocks: Indices  # The entities of the stocks that it is about.


class Engine:
    """Serves one model. A swap builds another engine, so no feed can mix two. Not thread-safe."""

    def __init__(
        self, model: Model, settings: FeedSettings, controls: Controls, clock: Callable[[], float] = time.time
    ) -> None:
        self.model, self.settings, self.controls, self._clock = model, settings, controls, clock
        self.ties = ties_of(model.graph)
        self.catalogue = Catalogue(model, self.ties, settings, controls)
        self.ranker = ranker_of(settings, model, self.ties)
        self._heat = Heat()
        self._reasons = Reasons(model.graph, self.ties)
        self._heads, self._tails = Heads([]), Tails(self._reasons)
        self._marks = np.zeros(len(self.ties), MARK)
        symbols = np.array([key_of(entity.removeprefix("stock:")) for entity in model.graph.ids], np.int64)
        self._stocks = key_table(symbols, len(symbols))
        self._view: View | None = None
        self._added_up: tuple[list[bytes], Histories] = [], histories_of([])

    def __len__(self) -> int:
        return len(self.catalogue.window)

    @property
    def newest(self) -> float:
        """Where the window ends."""
        return self.catalogue.end

    # Articles

    def add_articles(self, articles: Sequence[Article]) -> Changes:
        """Take in stories and corrections, and relink any that another linker had linked."""
        ready = [article for article in articles if not self._is_stale(article)]
        relinked = self.model.linker.link([article for article in articles if self._is_stale(article)])
        self._view = None
        return self.catalogue.add(ready + relinked, self._clock())

    def inherit(self, old: "Engine") -> list[Article]:
        """Prepare to take over from `old`. Gives its window, oldest first, to be passed to `carry_over`."""
        self.catalogue.inherit(old.catalogue)
        return old.articles()[::-1]

    def carry_over(self, articles: Sequence[Article]) -> None:
        """Take in articles with the links that they have, which is far quicker than linking them."""
        self._view = None
        self.catalogue.add(articles, self._clock())

    def linked_by_another(self) -> list[str]:
        """The ids of the articles to `relink`, newest first."""
        return [article.id for article in self.articles() if self._is_stale(article)]

    def relink(self, article_ids: Sequence[str]) -> list[int]:
        """Gives the keys of the articles that the controls bar under their new links."""
        held = (self.catalogue.at(self.catalogue.find(id_)) for id_ in article_ids)
        stale = [article for article in held if article and self._is_stale(article)]
        changed = self.catalogue.relink(self.model.linker.link(stale))
        if len(changed):
            self._view = None
        return self.catalogue.enforce(changed)

    def enforce(self) -> list[int]:
        """To be called when the controls have changed. Gives the keys of the articles that they withdraw."""
        self._view = None
        return self.catalogue.enforce(self.catalogue.window)

    def articles(self) -> list[Article]:
        """The window, newest first, with the articles that controls bar."""
        return self.catalogue.in_window()

    def window_keys(self) -> tuple[Keys, Flags]:
        """The key of each of `articles()`, and whether it may be shown."""
        entries, window = self.catalogue.entries, self.catalogue.window
        return entries["key"][window], entries["live"][window]

    def story(self, article_id: str) -> Story | None:
        """None unless the article may be shown."""
        row = self.catalogue.find(article_id)
        if row < 0 or not (entry := self.catalogue.entries[row])["live"]:
            return None
        about = entry["entities"][entry["salience"] >= ABOUT]
        return Story(
            int(entry["story"]), self.catalogue.vectors[row].copy(), about[self.ties["is_stock"][about]]
        )

    def add_reads(self, reads: bytes) -> None:
        """Warm articles with the `first_reads` of any worker."""
        if reads:
            self._heat.add(reads)
            self._view = None

    def adopt_heat(self, old: "Engine") -> None:
        self._heat, self._view = old._heat, None

    # Users

    def missing(self, profiles: Sequence[bytes]) -> list[int]:
        """The keys of read articles to fetch from the store and `remember` before asking for `readers`."""
        return list(set(unjoined(self._histories(list(profiles)), self.catalogue.rows)))

    def remember(self, keys: Sequence[int], articles: Sequence[Article | None]) -> None:
        if self.catalogue.remember(keys, articles):
            self._view = None

    def readers(self, user_ids: Sequence[str], profiles: Sequence[bytes]) -> Readers:
        """An empty profile is an unknown user, and so is one who has opted out."""
        usable, learned = list(profiles), self.model.space.find_users(user_ids)
        for i, user_id in enumerate(user_ids if self.controls.limits_users else ()):
            if self.controls.opted_out(user_id):
                usable[i], learned[i] = b"", -1
            elif (erased_at := self.controls.erased_at(user_id)) is not None:
                usable[i], learned[i] = forget(usable[i], erased_at), -1
        histories = self._histories(usable)
        return readers_of(
            user_ids, histories, learned, self.catalogue, self._stocks, self.model.space, self.settings
        )

    # Feeds

    def recommend(self, readers: Readers, *, rerank: bool = True) -> Feeds:
        """Without `rerank`, a neural second stage is skipped."""
        ranker = self.ranker.first if isinstance(self.ranker, Reranked) and not rerank else self.ranker
        shortlist, entries = ranker.shortlist(self.view(), readers), self.catalogue.entries
        rules = isinstance(ranker, Default | Reranked)
        rows, scores = select(shortlist, readers.tastes, entries, len(self.ties), self.settings.size, rules)
        keys = np.where(rows >= 0, entries["key"][rows], -1)
        if self._heads.articles is not self.catalogue.articles:  # The rows have moved.
            self._heads = Heads(self.catalogue.articles)
        items = keys, rows, scores, self._grounds(rows, readers), self._heads, self._tails
        return Feeds(readers.user_ids, self.model.version, self._clock(), *items)

    def reasons(self, readers: Readers, article_id: str) -> list[Reason]:
        """What each of the users would be told about an article that the engine holds."""
        rows = np.full((len(readers.user_ids), 1), self.catalogue.find(article_id), np.int32)
        return [self._reasons.of(ground) for ground in self._grounds(rows, readers)[:, 0].tolist()]

    def view(self) -> View:
        now = min(self._clock(), self.newest + LONGEST_QUIET)
        if self._view is None or abs(now - self._view.now) >= 1:
            self._view = view_of(self.catalogue, self._heat, now)
        return self._view

    def _is_stale(self, article: Article) -> bool:
        start = self.newest - self.settings.window
        return article.linker != self.model.linker.version and article.published_at > start

    def _grounds(self, rows: Indices, readers: Readers) -> Keys:
        entries, vectors = self.catalogue.entries, self.catalogue.vectors
        return grounds_of(
            rows, readers.tastes, readers.vectors, entries, vectors, self._heat.table, self.ties, self._marks
        )

    def _histories(self, profiles: list[bytes]) -> Histories:
        """`missing` and `readers` are asked about the same batch in turn."""
        if profiles != self._added_up[0]:
            self._added_up = profiles, histories_of(profiles)
        return self._added_up[1]
