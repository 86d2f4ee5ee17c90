"""A market with a trained model, a full window of stories, and its users' events."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from models.embedding.settings import EmbeddingSettings
from models.events.files import read_folder
from models.events.settings import EventSettings
from models.events.types import Activity, Article, Click, Log, Trade
from models.graph.core import CoreGraph
from models.graph.master import Master, read_master
from models.graph.settings import MasterSettings
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.training import fit
from tickerfeed.sample import simulate, simulated_master

STOCKS, ARTICLES, HOURS = 5000, 20_000, 70
TRADE_SHARE = 0.2
TAGGER_STORIES = 3000  # Enough to train one. Its cost in a worker does not depend on how many taught it.
# Among skewed users, one in so many has a long history, and they cause a share of all events.
HEAVY_EVERY, HEAVY_SHARE, HEAVY_STOCKS, HEAVY_READS = 200, 0.1, 60, 1000


@dataclass(frozen=True)
class Market:
    model: Model
    articles: list[Article]
    skewed: bool = False

    @classmethod
    def simulated(cls) -> "Market":
        master = simulated_master(STOCKS)
        start = (time.time() // 3600 - HOURS - 1) * 3600
        events = simulate(
            master, users=2000, articles=ARTICLES, trades=6000, clicks=4000, start=start, hours=HOURS
        )
        graph = CoreGraph.build(master)
        linker = train_linker(graph, events.news[:TAGGER_STORIES], LinkingSettings())
        log = events.log(linker.link(events.news))
        return cls(fit(graph, linker, log, EmbeddingSettings(), FeedSettings()), log.articles)

    @classmethod
    def real(cls, data: Path) -> "Market":
        """A wire's latest headlines, in their order, spread over the window."""
        graph = CoreGraph.build(read_master(data / "us" / "securities.csv", None, MasterSettings()))
        wire = read_folder(data / "wire-us", EventSettings()).news[-ARTICLES:]
        times = np.linspace(time.time() - 3600 * HOURS, time.time() - 3600, len(wire)).tolist()
        news = [replace(story, published_at=at, updated_at=at) for story, at in zip(wire, times, strict=True)]
        linker = train_linker(graph, news[:TAGGER_STORIES], LinkingSettings())
        log = Log(linker.link(news))
        return cls(fit(graph, linker, log, EmbeddingSettings(), FeedSettings()), log.articles, skewed=True)

    def draw_users(self, users: int, count: int, seed: int) -> list[int]:
        random = np.random.default_rng(seed)
        drawn = random.integers(users, size=count)
        if self.skewed:
            heavy = random.random(count) < HEAVY_SHARE
            drawn[heavy] -= drawn[heavy] % HEAVY_EVERY
        return drawn.tolist()

    def next_model(self) -> Model:
        """With one more listing, so that swapping to it relinks the whole window."""
        master = self.model.graph.master
        graph = CoreGraph.build(
            Master([*master.securities, simulated_master(STOCKS + 1).securities[-1]], master.relations)
        )
        linker = train_linker(graph, [], LinkingSettings(tagger=False))
        space = fit(graph, linker, Log(), EmbeddingSettings(), FeedSettings(), seed=1).space
        return Model("", graph, linker, space, self.model.ranker)

    def activity(
        self, users: Iterable[int], seed: int, trade_share: float = TRADE_SHARE
    ) -> Iterator[Activity]:
        """One event for each of `users`: a purchase of any stock, or a click on any article."""
        random, now = np.random.default_rng(seed), time.time()
        securities = self.model.graph.master.securities
        for number, user in enumerate(users):
            kind, choice = random.random(2)
            if kind < trade_share:
                symbol = securities[int(choice * len(securities))].symbol
                yield Trade(f"u{user}", symbol, "buy", now, f"{seed}-{number}", 100.0)
            else:
                article = self.articles[int(choice * len(self.articles))]
                yield Click(
                    f"u{user}", article.id, now - kind * (now - article.published_at), f"{seed}-{number}"
                )

    def history(self, users: int, each: int) -> Iterator[Activity]:
        yield from self.activity((user for user in range(users) for _ in range(each)), seed=0)
        events = HEAVY_STOCKS + HEAVY_READS
        heavy = (user for user in range(0, users * self.skewed, HEAVY_EVERY) for _ in range(events))
        yield from self.activity(heavy, seed=2**31, trade_share=HEAVY_STOCKS / events)
