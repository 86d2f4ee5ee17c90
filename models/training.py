"""Training a model on a log: vectors for the whole graph, then the blend that ranks with them."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from models.arrays import Floats
from models.embedding.settings import EmbeddingSettings
from models.embedding.whole_graph import train_space
from models.events.types import Log
from models.graph.core import CoreGraph
from models.news.linking.linker import Linker
from models.progress import progress
from models.ranking.default.blend import Blend, Network
from models.ranking.default.learning import Choices, learn
from models.ranking.default.ranker import Default
from models.ranking.default.signals import SIGNALS
from models.ranking.settings import FeedSettings
from models.ranking.window.words import Vocabulary
from models.registry.model import Model
from models.replay import Replay, before_each_click

logger = logging.getLogger(__name__)

GRAPH_DAYS = 90  # The users and articles of so many days join the graph.
FEWEST_CLICKS, MOST_CLICKS = 300, 12_000  # To learn the blend from.
STRETCHES = 4
HARDEST, WIDTH = 31, 64  # A choice keeps the clicked article, its hardest rivals, and a sample of the rest.


def fit(
    graph: CoreGraph,
    linker: Linker,
    log: Log,
    embedding: EmbeddingSettings,
    feed: FeedSettings,
    *,
    threads: int | None = None,
    seed: int = 0,
) -> Model:
    """A model with no version yet. An empty log gives one of the securities alone."""

    def unblended(past: Log) -> Model:
        space = train_space(
            graph, _for_graph(past), embedding, window=feed.window, threads=threads, seed=seed
        )
        return Model("", graph, linker, space, Blend(Network.prior(), Vocabulary.learn(past)))

    # The products here are small: BLAS threads would only wait for each other.
    with threadpool_limits(1, user_api="blas"):
        model = unblended(log)
        if len(log.clicks) < FEWEST_CLICKS:
            return model
        # The blend must not see vectors that were trained on the clicks it learns from.
        start = log.clicks[len(log.clicks) // 5].at
        choices = choices_of(unblended(log.before(start)), log, start, feed, seed)
        if len(choices.signals) < FEWEST_CLICKS // 2:
            logger.info(
                "too few clicks were on live articles to learn the blend, so it keeps its prior weights"
            )
            return model
        return replace(model, blend=Blend(learn(choices, seed), model.blend.vocabulary))


def _for_graph(log: Log) -> Log:
    """The recent part, but with all the trades of its users: what was bought long ago may still be held."""
    recent = log.last(GRAPH_DAYS * 86400)
    active = {event.user_id for event in recent.trades + recent.clicks}
    return replace(recent, trades=[trade for trade in log.trades if trade.user_id in active])


def choices_of(model: Model, log: Log, start: float, feed: FeedSettings, seed: int = 0) -> Choices:
    """Clicks from `start` on, each with the signals as they stood just before it."""
    rng = np.random.default_rng(seed)
    signals, offsets = (
        np.zeros((MOST_CLICKS, WIDTH, SIGNALS), np.float32),
        np.full((MOST_CLICKS, WIDTH), -np.inf, np.float32),
    )
    count = 0
    for candidates, clicked in _candidates_at_clicks(model, log, start, feed, rng):
        rivals = np.argsort(-model.blend.network.score(candidates))
        rivals = rivals[rivals != clicked]
        rest = rivals[HARDEST:]
        kept = np.concatenate(([clicked], rivals[:HARDEST], rng.permutation(rest)[: WIDTH - 1 - HARDEST]))
        signals[count, : len(kept)], offsets[count, : len(kept)] = candidates[kept], 0
        offsets[count, 1 + HARDEST :] += np.log(max(1, len(rest) / (WIDTH - 1 - HARDEST)))
        count += 1
    return Choices(signals[:count], offsets[:count])


def _candidates_at_clicks(
    model: Model, log: Log, start: float, feed: FeedSettings, rng: np.random.Generator
) -> Iterator[tuple[Floats, int]]:
    """The candidates' signals, and the place of the clicked one among them."""
    times = [click.at for click in log.clicks if click.at >= start]
    sampled = rng.permutation(len(times)) < MOST_CLICKS
    # What words appeal is relearned along the way, as nightly training would have done.
    relearn_at = {len(times) * stretch // STRETCHES for stretch in range(1, STRETCHES)}
    replay = Replay(model, replace(feed, ranker="default"))
    with progress("Replaying clicks", len(times)) as advance:
        for nth, click in enumerate(before_each_click(replay, log, start)):
            advance(1)
            if nth in relearn_at:
                replay.swap(
                    replace(model, blend=Blend(model.blend.network, Vocabulary.learn(log.before(click.at))))
                )
            if sampled[nth]:
                readers, engine = replay.readers([click.user_id]), replay.engine
                assert isinstance(engine.ranker, Default)
                _, rows, signals = next(engine.ranker.candidates(engine.view(), readers))
                for clicked in np.flatnonzero(rows == engine.catalogue.find(click.article_id)):
                    yield signals, int(clicked)
