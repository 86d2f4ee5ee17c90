"""Driving the engine from a log, with memory in the place of Redis and event time as the clock."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from models.engine import Engine
from models.events.keys import key_of
from models.events.types import Activity, Article, Click, Impression, Log, PreferenceChange
from models.experiments.assignment import NO_EXPERIMENTS, Experiments
from models.ranking.feeds import Feeds
from models.ranking.request import Request
from models.ranking.settings import FeedSettings
from models.ranking.users import UserBatch
from models.registry.model import Model
from models.users.controls import Controls
from models.users.description import describe
from models.users.profile import FACT_SIZE, compact, fact_of, needs_compacting
from models.users.reads import first_reads

BATCH = 512


class Replay:
    """Events are gathered cheaply, and reach the engine in one batch when it is next asked for something."""

    def __init__(
        self,
        model: Model,
        settings: FeedSettings,
        controls: Controls | None = None,
        experiments: Experiments = NO_EXPERIMENTS,
    ) -> None:
        self.now = 0.0
        self.profiles: dict[str, bytes] = {}
        self._controls, self._experiments = controls or Controls(), experiments
        self._engine = self._new_engine(model, settings)
        self.symbols: dict[int, str] = {}
        self._articles: dict[int, Article] = {}
        self._new_articles: list[Article] = []
        self._new_facts: Counter[str] = Counter()

    @property
    def engine(self) -> Engine:
        """With everything that was added so far."""
        if self._new_articles:
            self._engine.add_articles(self._new_articles)
            self._new_articles = []
        self._warm()
        return self._engine

    def add(self, event: Article | Activity) -> None:
        self.now = max(self.now, time_of(event))
        if isinstance(event, Article):
            self._articles[key_of(event.id)] = event
            self._new_articles.append(event)
        elif not self._controls.suppresses(event):
            for symbol in event.symbols:
                self.symbols[key_of(symbol)] = symbol
            facts = fact_of(event)
            profile = self.profiles[event.user_id] = self.profiles.get(event.user_id, b"") + facts
            if not self._controls.opted_out(event.user_id):
                self._new_facts[event.user_id] += len(facts) // FACT_SIZE
            if needs_compacting(profile, len(facts) // FACT_SIZE):
                self._warm()
                self.profiles[event.user_id] = compact(profile, self._controls.corporate_actions)

    def events_of(self, log: Log) -> Iterator[Article | Activity]:
        """In time order, for `add`. The log's splits and renames take effect as their times come."""
        if sum(map(self._controls.add, log.corporate_actions)):
            self._engine.enforce()
        return in_time_order(log)

    def request(self, user_ids: Sequence[str]) -> Request:
        return Request({user_id: self.profiles.get(user_id, b"") for user_id in user_ids})

    def users(self, user_ids: Sequence[str]) -> UserBatch:
        return self.engine.users(self.request(user_ids).users)

    def feeds(self, user_ids: Sequence[str]) -> Feeds:
        return self.engine.recommend(self.request(user_ids))

    def feeds_by_variant(self, user_ids: Sequence[str]) -> Iterator[Feeds]:
        for variant, profiles in self._experiments.split(self.request(user_ids).users).items():
            yield self.engine.recommend(Request(profiles, variant=variant))

    def profile(self, user_id: str) -> dict[str, Any]:
        return describe(user_id, self.profiles[user_id], self.symbols, self._controls.corporate_actions)

    def swap(self, model: Model) -> None:
        old = self.engine
        self._engine = self._new_engine(model, old.settings)
        self._engine.add_articles(old.articles())
        self._engine.adopt_popularity(old)

    def _new_engine(self, model: Model, settings: FeedSettings) -> Engine:
        def fetch(keys: list[int]) -> list[Article | None]:
            return [self._articles.get(key) for key in keys]

        engine = Engine(
            model, settings, self._controls, lambda: self.now, fetch=fetch, experiments=self._experiments
        )
        self._controls.use_master(engine.model.graph.lists)
        return engine

    def _warm(self) -> None:
        if self._new_facts:
            profiles = [self.profiles[user_id] for user_id in self._new_facts]
            self._engine.add_reads(first_reads(profiles, list(self._new_facts.values())))
            self._new_facts.clear()


def time_of(event: Article | Activity) -> float:
    if isinstance(event, Article):
        return event.published_at
    return 0.0 if type(event) is PreferenceChange and event.throughout else event.at


def in_time_order(log: Log) -> Iterator[Article | Activity]:
    """At equal times: preferences, news, and then the kinds of activity as `Log` lists them."""
    others = (events for events in log.activity.values() if events is not log.preferences)
    return heapq.merge(sorted(log.preferences, key=time_of), log.articles, *others, key=time_of)


def before_each_click(replay: Replay, log: Log, start: float) -> Iterator[Click]:
    """Play the log, and pause just before each click from `start` on, with the clock at its time."""
    for event in replay.events_of(log):
        if isinstance(event, Click) and event.at >= start:
            replay.now = event.at
            yield event
        replay.add(event)


def pushed_feeds(replay: Replay, log: Log) -> Iterator[Feeds]:
    """Play the log, and give users a feed when they act. Those who act in the same minute form one batch."""
    waiting: dict[str, None] = {}  # Their preferences hold from the start, and they have had no feed.
    for _, events in groupby(replay.events_of(log), key=lambda event: time_of(event) // 60):
        acted: dict[str, None] = {}
        for event in events:
            replay.add(event)
            if isinstance(event, Article | Impression) or event.user_id not in replay.profiles:
                continue
            if isinstance(event, PreferenceChange) and event.throughout:
                waiting[event.user_id] = None
            else:
                acted[event.user_id] = None
                waiting.pop(event.user_id, None)
        yield from _feeds_in_batches(replay, list(acted))
    yield from _feeds_in_batches(replay, list(waiting))


def _feeds_in_batches(replay: Replay, user_ids: list[str]) -> Iterator[Feeds]:
    for start in range(0, len(user_ids), BATCH):
        yield from replay.feeds_by_variant(user_ids[start : start + BATCH])
