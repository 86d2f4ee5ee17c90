"""Serving one made-up user before any real one, so that nothing is compiled or loaded on the event loop."""

import time

import numpy as np

from models.alerts.dispatch import AlertDispatcher
from models.alerts.policy import AlertPolicy
from models.alerts.settings import AlertSettings
from models.engine import Engine
from models.events.types import Click, Impression, News, PreferenceChange, Rule, Trade
from models.experiments.assignment import Experiments
from models.ranking.relevance.search import MatchesSearch
from models.ranking.relevance.words import WordIndex
from models.ranking.request import Request
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.users.controls import Controls
from models.users.profile import fact_of
from models.users.reads import first_reads
from streams.serving.withdrawals import Withdrawals
from streams.state.published import PublishedFeeds


def warmed(model: Model, settings: FeedSettings, experiments: Experiments) -> Model:
    """It uses an engine of its own, so any thread may call it. It also proves that the model works."""
    engine, now = (
        Engine(model, settings, Controls(), fetch=lambda keys: [None] * len(keys), experiments=experiments),
        time.time(),
    )
    security = model.graph.master.securities[0]
    model.graph.master_listings.symbol(security.symbol)
    news = [
        News(id_, now, f"{id_} {security.name}", tickers=(security.symbol,)) for id_ in ("read", "unread")
    ]
    engine.add_articles(model.linker.link(news))
    profile = fact_of(Trade("", security.symbol, "buy", now, "")) + fact_of(Click("", "read", now, ""))
    engine.add_reads(first_reads([profile], [2]))
    feeds = engine.recommend(Request({"": profile}, paged=True))
    for variant in experiments.variants:
        engine.recommend(Request({"": profile}, variant=variant))
    search = MatchesSearch(security.symbol, model.linker, WordIndex())
    engine.recommend(Request({"": profile}, "search", relevance=search))
    _warm_feedback(engine, profile, now)

    published = PublishedFeeds(settings.size)
    published.record([""], feeds.keys, np.ones(1, bool), now)
    Withdrawals().stale_test(*engine.window_keys())(published.rows)

    dispatcher = AlertDispatcher(AlertPolicy(AlertSettings(level="all"), "UTC"))
    dispatcher.index(engine, {"": profile})
    for article in engine.articles():
        dispatcher.candidates(engine, article)
        dispatcher.decide(engine, article, {"": profile}, {"": []}, now)
    return model


def _warm_feedback(engine: Engine, profile: bytes, now: float) -> None:
    """The kernels that only a mute, an impression or a pin reaches."""
    profile += fact_of(PreferenceChange("", (("article_id:read", True),), now, ""))
    profile += fact_of(Impression("", ("unread",), now, ""))
    engine.controls.add(Rule("pin", "unread", now))
    engine.recommend(Request({"": profile}))
