"""Training a model on a log: vectors for the whole graph, then the ranker's feature weights."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from models.arrays import Floats, Indices
from models.embedding.settings import EmbeddingSettings
from models.embedding.whole_graph import train_space
from models.events.types import Log
from models.graph.co_mentions import co_mentions_in
from models.graph.core import CoreGraph
from models.graph.learned_topics import with_learned_topics
from models.news.linking.linker import Linker
from models.progress import progress
from models.ranking.features.groups import FEATURES
from models.ranking.index.terms import TermStatistics
from models.ranking.pipeline import Pipeline
from models.ranking.request import Candidates, Context
from models.ranking.row_sets import has_rows
from models.ranking.scoring.shown_lists import lists_at_clicks
from models.ranking.scoring.weights import FeatureWeights, LearnedRanker
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.replay import Replay, before_each_click
from models.users.traded import trades_as_listed

logger = logging.getLogger(__name__)

GRAPH_DAYS = 90  # The users and articles of so many days join the graph.
FEWEST_CLICKS, MOST_CLICKS = 300, 12_000  # To learn the weights from.
STRETCHES = 4  # Term statistics are relearned for each, as nightly training would have done.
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
    graph = with_learned_topics(graph, log.articles)
    graph = replace(graph, co_mentions=co_mentions_in(log.articles, graph.index))

    def with_priors(past: Log) -> Model:
        space = train_space(
            graph, _for_graph(past, graph), embedding, window=feed.window, threads=threads, seed=seed
        )
        return Model(
            "",
            graph,
            linker,
            space,
            LearnedRanker(FeatureWeights.of_priors(FEATURES.priors), TermStatistics.learn(past)),
        )

    # The products here are small: BLAS threads would only wait for each other.
    with threadpool_limits(1, user_api="blas"):
        model = with_priors(log)
        if len(log.clicks) < FEWEST_CLICKS:
            return model
        # The weights must not be learned with vectors that were trained on the same clicks.
        start = log.clicks[len(log.clicks) // 5].at
        features, offsets, places = _sample_choices(with_priors(log.before(start)), log, start, feed, seed)
        if len(features) < FEWEST_CLICKS // 2:
            logger.info(
                "too few clicks were on live articles to learn from, so the ranker keeps its prior weights"
            )
            return model
        from models.ranking.scoring.learning import learn_weights  # It imports torch.

        weights = learn_weights(FEATURES.priors, features, offsets, seed, places if places.any() else None)
        return replace(model, ranker=replace(model.ranker, weights=weights))


def _for_graph(log: Log, graph: CoreGraph) -> Log:
    """The recent part, but with all the trades of its users: what was bought long ago may still be held."""
    recent = log.last(GRAPH_DAYS * 86400)
    active = {event.user_id for event in recent.all_activity()}
    theirs = log.where(lambda event: event.user_id in active)
    return replace(recent, trades=trades_as_listed(theirs, graph.lists))


def _sample_choices(
    model: Model, log: Log, start: float, feed: FeedSettings, seed: int
) -> tuple[Floats, Floats, Indices]:
    """The arrays for `learn_weights`, as they stood just before each click from `start` on."""
    rng = np.random.default_rng(seed)
    features, offsets = (
        np.zeros((MOST_CLICKS, WIDTH, len(FEATURES.names)), np.float32),
        np.full((MOST_CLICKS, WIDTH), -np.inf, np.float32),
    )
    places, count = np.zeros((MOST_CLICKS, WIDTH), np.int32), 0
    for candidates, clicked, shown_at in _candidates_at_clicks(model, log, start, feed, rng):
        rivals = np.argsort(-model.ranker.weights.score(candidates.T))
        rivals = rivals[rivals != clicked]
        rest = rivals[HARDEST:]
        kept = np.concatenate(([clicked], rivals[:HARDEST], rng.permutation(rest)[: WIDTH - 1 - HARDEST]))
        features[count, : len(kept)], offsets[count, : len(kept)] = candidates[kept], 0
        offsets[count, 1 + HARDEST :] += np.log(max(1, len(rest) / (WIDTH - 1 - HARDEST)))
        places[count, : len(kept)] = 0 if shown_at is None else shown_at[kept]
        count += 1
    return features[:count], offsets[:count], places[:count]


def _candidates_at_clicks(
    model: Model, log: Log, start: float, feed: FeedSettings, rng: np.random.Generator
) -> Iterator[tuple[Floats, int, Indices | None]]:
    """The candidates' features, which of them was clicked, and their places on the screen if those are known.

    Where they are, the candidates are the stories that were shown: the user passed over no others.
    """
    lists, log = lists_at_clicks(log), replace(log, impressions=[])
    muted = {(change.user_id, name) for change in log.preferences for name, value in change.values if value}
    times = [click.at for click in log.clicks if click.at >= start]
    sampled = rng.permutation(len(times)) < MOST_CLICKS
    relearn_at = {len(times) * stretch // STRETCHES for stretch in range(1, STRETCHES)}
    replay = Replay(model, replace(feed, ranker="default"))
    with progress("Replaying clicks", len(times)) as advance:
        for nth, click in enumerate(before_each_click(replay, log, start)):
            advance(1)
            if nth in relearn_at:
                terms = TermStatistics.learn(log.before(click.at))
                replay.swap(replace(model, ranker=replace(model.ranker, terms=terms)))
            if not sampled[nth] or (click.user_id, f"article_id:{click.article_id}") in muted:
                continue  # A story that was opened and found "not interesting" is no example to follow.
            pipeline, context = replay.engine.prepare(replay.request([click.user_id]))
            shown = _shown(pipeline, context, lists[click]) if click in lists else None
            candidates, places = shown or (pipeline.retrieve(context), None)
            for clicked in np.flatnonzero(candidates.rows == context.window.index.find(click.article_id)):
                yield FEATURES.of_candidates(context, candidates).T, int(clicked), places


def _shown(
    pipeline: Pipeline, context: Context, article_ids: Sequence[str]
) -> tuple[Candidates, Indices] | None:
    """Those that were still there to choose, with their places from 1. None if that leaves no choice."""
    index = context.window.index
    rows = np.array(list(map(index.find, article_ids)), np.int32)
    is_open = (rows >= 0) & index.entries["live"][rows] & ~has_rows(pipeline.excluded(context), 0, rows)
    places = np.flatnonzero(is_open).astype(np.int32)
    if len(places) < 2:
        return None
    return Candidates(np.array([0, len(places)], np.int32), rows[places]), places + 1
