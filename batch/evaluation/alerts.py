"""Alert quality on a firm's own log: how often an alert came on a day when its stock really moved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from batch.evaluation.experiment import Experiment
from batch.recipe import Recipe
from models.alerts.messages import Alert
from models.alerts.policy import AlertPolicy
from models.alerts.replay import AlertReplay
from models.errors import InputError
from models.events.times import rfc3339
from models.events.types import Article, Log, Trade
from models.graph.prices import Prices
from models.news.importance.labels.price_moves import PriceMoves
from models.replay import Replay

WARM_UP = 3 * 86400.0  # Replayed before the test date, so that threads and restraint start as they would.

StockSession = tuple[str, int]
Sent = tuple[StockSession, float]  # An alert, with its time.


@dataclass(frozen=True)
class AlertFigures:
    alerts: int
    precision: float  # Big sessions that had an alert, over all alerts: a second one in a session only costs.
    recall: float  # Of the big sessions that had a story.
    f1: float
    minutes_late: float  # The median, from such a session's first story to its first alert.


@dataclass(frozen=True)
class AlertQuality:
    big_sessions: int
    overall: AlertFigures
    by_level: dict[str, AlertFigures]
    by_event: dict[str, AlertFigures]


def alert_quality(
    experiment: Experiment, recipe: Recipe, policy: AlertPolicy, prices: Prices
) -> AlertQuality:
    """For one made-up holder of each priced stock, so that it does not depend on who holds what."""
    start = experiment.start
    moves = PriceMoves(prices, experiment.log.articles)
    tested = {article.id: article for article in experiment.log.articles if article.published_at >= start}
    first_stories: dict[StockSession, float] = {}
    for article in tested.values():
        for stock in {*article.subjects, *(f"stock:{symbol}" for symbol in article.tickers)}:
            if moves.is_big(stock, article.published_at):
                first_stories.setdefault((stock, moves.session(article.published_at)), article.published_at)
    if not first_stories:
        raise InputError(
            f"no story from {rfc3339(start)} on meets a big move; the prices end on {prices.days[-1]}"
        )
    sent: list[Sent] = []
    by_level, by_event = defaultdict[str, list[Sent]](list), defaultdict[str, list[Sent]](list)
    for alert in _alerts(experiment, recipe, policy, prices.symbols):
        story = tested.get(alert.article_id)
        if story and moves.is_big(alert.user_id, story.published_at) is not None:
            record = (alert.user_id, moves.session(story.published_at)), story.published_at
            for group in (sent, by_level[alert.level], by_event[story.event]):
                group.append(record)
    levels, events = (
        {
            name: _figures(own, first_stories)
            for name, own in sorted(by.items(), key=lambda item: -len(item[1]))
        }
        for by in (by_level, by_event)
    )
    return AlertQuality(len(first_stories), _figures(sent, first_stories), levels, events)


def _alerts(
    experiment: Experiment, recipe: Recipe, policy: AlertPolicy, symbols: Sequence[str]
) -> Iterator[Alert]:
    """Each holder's id is their stock's."""
    begin = experiment.start - WARM_UP
    model = recipe.base_model(experiment.graph, experiment.linker, Log())
    holdings = [Trade(f"stock:{symbol}", symbol, "buy", begin - 1, symbol) for symbol in symbols]
    articles: list[Article] = [
        article for article in experiment.log.articles if article.published_at >= begin
    ]
    player = AlertReplay(Replay(model, replace(recipe.feed, ranker="default"), experiment.controls), policy)
    return (message for message in player.play([*holdings, *articles]) if isinstance(message, Alert))


def _figures(sent: Sequence[Sent], first_stories: dict[StockSession, float]) -> AlertFigures:
    caught = {session: at for session, at in reversed(sent) if session in first_stories}
    late = median([(at - first_stories[session]) / 60 for session, at in caught.items()] or [0])
    shares = (len(caught) / max(len(sent), 1), len(caught) / len(first_stories))
    f1 = 2 * len(caught) / (len(sent) + len(first_stories))
    return AlertFigures(len(sent), round(shares[0], 4), round(shares[1], 4), round(f1, 4), round(late))
