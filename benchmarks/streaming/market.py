"""A simulated market with a trained model, a full window, and users who are drawn uniformly."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from models.embedding.settings import EmbeddingSettings
from models.events.types import Activity, Article, Click, Log, Trade
from models.graph.core import CoreGraph
from models.graph.master import Master
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.training import fit
from tickerfeed.sample import simulate, simulated_master

STOCKS, ARTICLES, HOURS = 5000, 20_000, 70
TRADE_SHARE = 0.2


@dataclass(frozen=True)
class Market:
    model: Model
    articles: list[Article]

    @classmethod
    def simulated(cls) -> "Market":
        master = simulated_master(STOCKS)
        start = (time.time() // 3600 - HOURS - 1) * 3600
        events = simulate(
            master, users=2000, articles=ARTICLES, trades=6000, clicks=4000, start=start, hours=HOURS
        )
        graph = CoreGraph.build(master)
        linker = train_linker(graph, [], LinkingSettings(tagger=False))
        log = events.log(linker.link(events.news))
        return cls(fit(graph, linker, log, EmbeddingSettings(), FeedSettings()), log.articles)

    def next_model(self) -> Model:
        """With one more listing, so that swapping to it relinks the whole window."""
        master = self.model.graph.master
        graph = CoreGraph.build(
            Master([*master.securities, simulated_master(STOCKS + 1).securities[-1]], master.relations)
        )
        linker = train_linker(graph, [], LinkingSettings(tagger=False))
        space = fit(graph, linker, Log(), EmbeddingSettings(), FeedSettings(), seed=1).space
        return Model("", graph, linker, space, self.model.ranker)

    def activity(self, users: Iterable[int], seed: int) -> Iterator[Activity]:
        """One event for each of `users`: a purchase of any stock, or a click on any article."""
        random, now = np.random.default_rng(seed), time.time()
        securities = self.model.graph.master.securities
        for number, user in enumerate(users):
            kind, choice = random.random(2)
            if kind < TRADE_SHARE:
                symbol = securities[int(choice * len(securities))].symbol
                yield Trade(f"u{user}", symbol, "buy", now, f"{seed}-{number}", 100.0)
            else:
                article = self.articles[int(choice * len(self.articles))]
                yield Click(
                    f"u{user}", article.id, now - kind * (now - article.published_at), f"{seed}-{number}"
                )

    def history(self, users: int, each: int) -> Iterator[Activity]:
        return self.activity((user for user in range(users) for _ in range(each)), seed=0)
