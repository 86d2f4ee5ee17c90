"""The recommender: articles, reads and profiles in, feeds out. Workers and replays both drive it."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Indices, Keys
from models.errors import InputError
from models.events.keys import key_of
from models.events.types import Article
from models.experiments.assignment import NO_EXPERIMENTS, Experiments
from models.experiments.pipelines import VariantPipelines
from models.experiments.settings import VariantSettings
from models.news.threads.index import Thread
from models.ranking.explain import why_not_live
from models.ranking.feeds import Feeds
from models.ranking.index.articles import ArticleIndex, WindowChanges
from models.ranking.index.popularity import Popularity
from models.ranking.index.snapshot import Pin, WindowSnapshot
from models.ranking.paging import has_more
from models.ranking.pipeline import Pipeline
from models.ranking.portfolio import SecurityTables, option_root
from models.ranking.reasons.codes import reason_codes, with_pins
from models.ranking.reasons.wording import Reason, ReasonWriter
from models.ranking.request import Context, Request
from models.ranking.row_sets import has_rows
from models.ranking.settings import FeedSettings
from models.ranking.users import UserBatch, unindexed_reads, user_batch
from models.registry.model import Model
from models.users.controls import Controls
from models.users.feedback import Feedback
from models.users.history import Histories, HistoryReader
from models.users.preferences import NO_PREFERENCES, Preferences, only_preferences
from models.users.profile import forget

StoredArticles = Sequence[Article | None]  # One for each key that was asked for. None: the store lacks it.

# Ages stop growing when the news has been quiet this long, so an old log ranks as it did when it was new.
LONGEST_QUIET = 24 * 3600.0

Relinked = tuple[Article, Article]  # As it is held, and with new links.


class Story(NamedTuple):
    thread: str  # Shared by the copies, rewrites and updates of one event.
    importance: float  # The article's own, raised if several sources have reported the event by now.
    vector: Floats
    stocks: Indices  # The entities of the stocks that it is about.
    symbols: Keys  # Of all that exposes a user to those: the stocks, their options' roots and their funds.


class Engine:
    """Serves one model. A swap builds another engine, so no feed can mix two. Not thread-safe."""

    def __init__(
        self,
        model: Model,
        settings: FeedSettings,
        controls: Controls,
        clock: Callable[[], float] = time.time,
        *,
        fetch: Callable[[list[int]], StoredArticles] | None = None,
        experiments: Experiments = NO_EXPERIMENTS,
    ) -> None:
        """`fetch` gets articles that users have read, by key, once they have left the index.

        A caller whose store is asynchronous leaves it out, and awaits `prefetch` as it loads profiles.
        A variant may have a ranker and size of its own. The window and the vectors follow `settings`.
        """
        self.model, self.settings, self.controls = model, settings, controls
        self.index = ArticleIndex(
            model.graph, model.space, model.ranker.terms, settings, controls, model.linker.normaliser
        )
        self._clock, self._fetch = clock, fetch
        self.experiments = experiments
        variants = [(None, VariantSettings(share=1)), *experiments.variants.items()]
        self.variants = {
            name: VariantPipelines(settings, variant, model.ranker.weights, model.reranker)
            for name, variant in variants
        }
        self._popularity = Popularity()
        self._securities = SecurityTables.of(model.graph)
        self._funds_of = self._securities.funds_of_stocks()
        self._reasons = ReasonWriter(model.graph, self.index.neighbours, self._securities)
        self._snapshot: WindowSnapshot | None = None
        self._history_reader = HistoryReader(controls.corporate_actions, model.graph.lists)

    def __len__(self) -> int:
        return len(self.index.window)

    @property
    def newest(self) -> float:
        """Where the window ends."""
        return self.index.end

    # Articles

    def add_articles(self, articles: Sequence[Article]) -> WindowChanges:
        """Take in stories and corrections, and relink any that another linker had linked."""
        ready = [article for article in articles if not self._is_stale(article)]
        relinked = self.model.linker.link([article for article in articles if self._is_stale(article)])
        self._snapshot = None
        return self.index.add(ready + relinked, self._clock())

    def inherit(self, old: "Engine") -> list[Article]:
        """Prepare to take over from `old`. Gives its window, oldest first, to be passed to `carry_over`."""
        self.index.inherit(old.index)
        return old.articles()[::-1]

    def carry_over(self, articles: Sequence[Article]) -> None:
        """Take in articles with the links that they have, which is far quicker than linking them."""
        self._snapshot = None
        self.index.add(articles, self._clock())

    def linked_by_another(self) -> list[str]:
        """The ids of the articles to `link_again`, newest first."""
        return [article.id for article in self.articles() if self._is_stale(article)]

    def link_again(self, article_ids: Sequence[str]) -> list[Relinked]:
        """These articles with this model's links, for `relink`. It changes nothing."""
        stale = [article for article in map(self.article, article_ids) if article and self._is_stale(article)]
        return list(zip(stale, self.model.linker.link(stale), strict=True))

    def relink(self, pairs: Sequence[Relinked]) -> list[int]:
        """Skips any replaced since. Gives the keys of those that the controls bar under their new links."""
        changed = self.index.relink([new for old, new in pairs if self.article(old.id) is old])
        if len(changed):
            self._snapshot = None
        return self.index.enforce(changed)

    def enforce(self) -> list[int]:
        """To be called when the controls have changed. Gives the keys of the articles that they withdraw."""
        self._snapshot = None
        return self.index.enforce(self.index.window)

    def articles(self) -> list[Article]:
        """The window, newest first, with the articles that controls bar."""
        return self.index.in_window()

    def window_keys(self) -> tuple[Keys, Flags]:
        """The key of each of `articles()`, and whether it may be shown."""
        entries, window = self.index.entries, self.index.window
        return entries["key"][window], entries["live"][window]

    def article(self, article_id: str) -> Article | None:
        """The version that the engine holds, whether or not it may be shown."""
        return self.index.at(self.index.find(article_id))

    def story(self, article_id: str) -> Story | None:
        """None unless the article may be shown."""
        row = self.index.find(article_id)
        if row < 0 or not self.index.entries[row]["live"]:
            return None
        [article], graph = self.index.articles_at(np.array([row])), self.model.graph
        stocks = [graph.index[stock] for stock in article.subjects if stock in graph.index]
        funds = {fund for stock in stocks for fund in self._funds_of.get(stock, ())}
        symbols = [graph.ids[entity].removeprefix("stock:") for entity in (*stocks, *funds)]
        thread = self.index.threads.get(article_id) or Thread(article_id)
        return Story(
            thread.id,
            thread.importance(article),
            self.index.vectors[row].copy(),
            np.array(stocks, np.int32),
            np.array([key_of(symbol) for symbol in {*symbols, *map(option_root, symbols)}], np.int64),
        )

    def pins(self) -> list[Pin]:
        """Those in force whose stories may be shown, the latest first."""
        pins, now = [], self._clock()
        for rule in self.controls.pins.in_force(now):
            row = self.index.find(rule.subject)
            if row >= 0 and self.index.entries[row]["live"]:
                symbol = rule.symbol and self._history_reader.listed_symbol(rule.symbol, rule.at, now)
                if not symbol or self.model.graph.lists(symbol):
                    pins.append(Pin(row, self.model.graph.index[f"stock:{symbol}"] if symbol else -1))
        return pins

    def add_reads(self, reads: bytes) -> None:
        """Count the `first_reads` of any worker towards the articles' popularity."""
        if reads:
            self._popularity.add(reads)
            self._snapshot = None

    def adopt_popularity(self, old: "Engine") -> None:
        self._popularity, self._snapshot = old._popularity, None

    # Users

    def histories(self, profiles: list[bytes]) -> Histories:
        """Each position has the key of the symbol under which the model lists its stock."""
        return self._history_reader.read(profiles, self._clock())[0]

    def feedback(self, profiles: list[bytes]) -> Feedback:
        """Muted stocks likewise have the model's symbols."""
        return self._history_reader.read(profiles, self._clock())[1]

    def preferences(self, user_id: str, profile: bytes) -> Preferences:
        if (erased_at := self.controls.erased_at(user_id)) is not None:
            profile = forget(profile, erased_at)
        return self.feedback([profile]).preferences.get(0, NO_PREFERENCES)

    def renames_version(self) -> tuple[int, int]:
        return self.controls.corporate_actions.renames_version(self._clock())

    def users(self, profiles: Mapping[str, bytes]) -> UserBatch:
        """Their interests, holdings and vectors. Of one who has opted out, only preferences are known."""
        user_ids, usable, opted_out = list(profiles), list(profiles.values()), set()
        learned = self.model.space.find_users(user_ids)
        for i, user_id in enumerate(user_ids if self.controls.limits_users else ()):
            if (erased_at := self.controls.erased_at(user_id)) is not None:
                usable[i], learned[i] = forget(usable[i], erased_at), -1
            if self.controls.opted_out(user_id):
                usable[i], learned[i] = only_preferences(usable[i]), -1
                opted_out.add(i)
        if self._fetch and (keys := self._unindexed_reads(usable)):
            self._add_fetched(keys, self._fetch(keys))
        histories, feedback = self._history_reader.read(usable, self._clock())
        if untaught := opted_out and opted_out & feedback.preferences.keys():
            theirs = {i: replace(feedback.preferences[i], dismissed=()) for i in untaught}
            feedback = feedback._replace(preferences={**feedback.preferences, **theirs})
        return user_batch(user_ids, histories, feedback, learned, self.index, self._securities)

    async def prefetch(
        self, profiles: Sequence[bytes], fetch: Callable[[list[int]], Awaitable[StoredArticles]]
    ) -> None:
        """Get the articles that these users have read and the index lacks, so that those reads count."""
        if keys := self._unindexed_reads(list(profiles)):
            self._add_fetched(keys, await fetch(keys))

    # Feeds

    def recommend(self, request: Request) -> Feeds:
        pipeline, context = self.prepare(request)
        variant = self.variants[request.variant]
        rows, scores, teams = variant.run(context)
        codes = reason_codes(context.users, rows, context.window)
        if context.window.pins and variant.obeys_pins(request):
            codes = with_pins(codes, context, rows)
        more = None
        if request.paged:
            more = has_more(rows, context.window.live, self.index.entries, pipeline.excluded(context))
            more &= not variant.holdout
        return Feeds(
            context.users,
            self.model.version,
            request.variant,
            generated_at=self._clock(),
            keys=np.where(rows >= 0, self.index.entries["key"][rows], -1),
            rows=rows,
            scores=scores,
            reason_codes=codes,
            articles=self.index.articles,
            index=self.index,
            reasons=self._reasons,
            more=more,
            holdout=variant.holdout,
            teams=teams,
            rerank_skipped=variant.skips_reranker(request),
        )

    def allowed(self, request: Request, article_ids: Sequence[str]) -> list[bool]:
        """For a request of one user, whether each article is live and passes the filters."""
        pipeline, context = self.prepare(request)
        rows = np.array([self.index.find(article_id) for article_id in article_ids], np.int32)
        live = (rows >= 0) & self.index.entries["live"][rows]
        allowed: list[bool] = (live & ~has_rows(pipeline.excluded(context), 0, rows)).tolist()
        return allowed

    def reasons(self, profiles: Mapping[str, bytes], article_id: str) -> list[Reason]:
        """What each of the users would be told about an article that the engine holds."""
        users = self.users(profiles)
        rows = np.full((len(users), 1), self.index.find(article_id), np.int32)
        return [self._reasons.of(code) for code in reason_codes(users, rows, self._window())[:, 0].tolist()]

    def why_not(self, request: Request, article_id: str) -> str:
        """What became of an article in a request for one user, in words for an operator."""
        _, context = self.prepare(request)
        if (variant := self.variants[request.variant]).holdout:
            return f"The user is in the holdout {request.variant}, whose feeds are empty."
        if not_live := why_not_live(self.index, self.controls, article_id):
            return not_live
        [user_id] = request.users
        opted_out = "The user has opted out, so their holdings and reading count for nothing. "
        return opted_out * self.controls.opted_out(user_id) + variant.why_not(
            context, self.index.find(article_id)
        )

    def prepare(self, request: Request) -> tuple[Pipeline, Context]:
        """The request's pipeline and its input, for a caller that runs only some of the stages."""
        if (variant := self.variants.get(request.variant)) is None:
            raise InputError(f"there is no variant {request.variant!r}")
        pipeline, size = variant.first(request), variant.size if request.size is None else request.size
        if size < 1:
            raise InputError(f"size must be at least 1, not {size}")
        users = self.users(request.users)  # Before the snapshot: fetching can renumber the index's rows.
        return pipeline, Context(request, users, self._window(), size)

    def _window(self) -> WindowSnapshot:
        now = min(self._clock(), self.newest + LONGEST_QUIET)
        pins = self.pins()
        if self._snapshot is None or abs(now - self._snapshot.now) >= 1 or pins != self._snapshot.pins:
            self._snapshot = WindowSnapshot(self.index, self._popularity, now, pins)
        return self._snapshot

    def _is_stale(self, article: Article) -> bool:
        start = self.newest - self.settings.window
        return article.linker != self.model.linker.version and article.published_at > start

    def _unindexed_reads(self, profiles: list[bytes]) -> list[int]:
        histories, feedback = self._history_reader.read(profiles, self._clock())
        keys = set(unindexed_reads(histories, self.index.rows))
        for preferences in feedback.preferences.values():
            keys.update(key_of(id_) for id_ in preferences.dismissed if self.index.find(id_) < 0)
        return list(keys)

    def _add_fetched(self, keys: Sequence[int], articles: StoredArticles) -> None:
        if self.index.add_fetched(keys, articles):
            self._snapshot = None
