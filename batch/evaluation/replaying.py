"""Replays a log through the serving engine, and notes the feed that each user had just before a click."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from batch.evaluation.scores import K, Outcomes
from models.events.types import Click, Log
from models.progress import progress
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.replay import Replay, before_each_click
from models.users.controls import Controls


@dataclass(frozen=True)
class Replayed:
    clicks: list[Click]
    feeds: list[list[str]]  # Article ids, just before each click.
    outcomes: Outcomes


def replay_clicks(
    model: Model,
    settings: FeedSettings,
    log: Log,
    start: float,
    *,
    swaps: Sequence[tuple[float, Model]] = (),
    controls: Controls | None = None,
    most: int | None = None,
) -> Replayed:
    """The clicks from `start` on, or an even sample of `most` of them. `swaps` is in time order."""
    total = sum(click.at >= start for click in log.clicks)
    stride = -(-total // most) if most else 1
    replay, pending = Replay(model, replace(settings, size=K), controls), list(swaps)
    clicks, feeds = [], []
    with progress(f"Replaying with {settings.ranker}", total) as advance:
        for number, click in enumerate(before_each_click(replay, log, start)):
            while pending and pending[0][0] <= click.at:
                replay.swap(pending.pop(0)[1])
            if number % stride == 0:
                clicks.append(click)
                feeds.append(replay.feeds([click.user_id]).article_ids(0))
            advance(1)
    return Replayed(clicks, feeds, _outcomes(log, clicks, feeds, settings.window))


def _outcomes(log: Log, clicks: Sequence[Click], feeds: Sequence[list[str]], window: float) -> Outcomes:
    """Worked out from the log alone, so that a fault in the engine cannot flatter it.

    A click is a miss if the article was not in the window, or if the user had read it already.
    """
    published = {article.id: article.published_at for article in log.articles}
    first_trade = {trade.user_id: trade.at for trade in reversed(log.trades)}
    first_click = {click.user_id: click for click in reversed(log.clicks)}
    first_read = {(click.user_id, click.article_id): click for click in reversed(log.clicks)}

    def rank(click: Click, feed: list[str]) -> int:
        unread = first_read[click.user_id, click.article_id] is click
        shown = click.article_id in feed and click.at - window < published[click.article_id] <= click.at
        return feed.index(click.article_id) + 1 if unread and shown else 0

    def warm(click: Click) -> bool:
        return first_click[click.user_id] is not click or first_trade.get(click.user_id, np.inf) < click.at

    numbers = {user_id: number for number, user_id in enumerate(first_click)}
    return Outcomes(
        np.array([numbers[click.user_id] for click in clicks], np.int64),
        np.array(list(map(warm, clicks)), bool),
        np.array(list(map(rank, clicks, feeds)), np.int64),
    )
