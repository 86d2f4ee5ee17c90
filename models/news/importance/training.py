"""Learns importance from whatever a firm has: prices, the wires' flags, bursts of its customers' trades.

It is a logistic regression that starts from the built-in importance. It is judged and calibrated on stretches
of time that were left out of the fit in turn.
"""

import logging
from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from models.events.types import Log
from models.graph.prices import Prices
from models.news.importance.calibration import Labels, Scores, auc, thresholds
from models.news.importance.examples import FEWEST_POSITIVES, LabelledStories, Labeller, examples_of
from models.news.importance.labels.price_moves import PriceMoves
from models.news.importance.labels.priority_flags import PriorityFlags
from models.news.importance.labels.trade_bursts import TradeBursts
from models.news.importance.learned import HeldOutScores, LearnedImportance
from models.news.importance.model import ImportanceModel
from models.news.importance.passages import Passages

FOLDS = 4
PENALTIES = (100.0, 30.0, 10.0, 3.0)  # L2, tried in turn until one does worse.
ITERATIONS = 50
MOST_WEIGHTS = 60_000  # The largest are stored.
CHANCE_ERRORS = 3  # An AUC must beat a half by so many standard errors.

logger = logging.getLogger(__name__)


def train_importance(
    log: Log, passages: Mapping[str, Passages], prices: Prices | None, live: ImportanceModel | None = None
) -> ImportanceModel:
    """`passages` is by article id. What `live` has learned is kept if this log teaches nothing."""
    previous, flags = live.learned if live else None, PriorityFlags(log.articles)
    labellers: dict[str, Labeller] = {"flags": flags.label, "trades": TradeBursts(log.trades).label}
    if moves := prices and PriceMoves(prices, log.articles):
        labellers["prices"] = moves.label
    examples = examples_of(log.articles, passages, labellers, moves.session if moves else _utc_day)
    with threadpool_limits(1, user_api="blas"):  # The products are small: threads would only wait.
        learned = examples and _learn(examples, previous)
    if learned:
        held_out = learned.held_out
        logger.info(
            "Importance: learned from %s, with a held-out AUC of %.3f against the built-in %.3f",
            *(" and ".join(learned.labels), held_out.learned, held_out.built_in),
        )
    elif examples:
        logger.info(
            "Importance: unchanged, as the news does not predict the %s", " or ".join(examples.positives)
        )
    return ImportanceModel(learned or previous, flags.overflagging)


def _learn(examples: LabelledStories, previous: LearnedImportance | None) -> LearnedImportance | None:
    labels = examples.labels
    penalty, scores = _cross_validate(examples)
    learned, built_in = auc(scores, labels), auc(examples.built_in, labels)
    if learned <= max(built_in, 0.5 + CHANCE_ERRORS / np.sqrt(12 * min(labels.sum(), (~labels).sum()))):
        return None
    intercept, built_in_weight, *_ = fitted = _fit(examples, np.ones(len(labels), bool), penalty)
    weights = fitted[2:]
    largest = np.sort(np.argsort(-np.abs(weights))[:MOST_WEIGHTS])
    important, breaking = thresholds(scores - intercept, labels, examples.groups)
    return LearnedImportance(
        {examples.names[column]: round(float(weights[column]), 4) for column in largest},
        float(built_in_weight),
        important,
        breaking,
        until=examples.articles[-1].published_at,
        labels=examples.positives,
        held_out=HeldOutScores(learned, built_in, _since(previous, examples, scores) if previous else None),
    )


def _cross_validate(examples: LabelledStories) -> tuple[float, Scores]:
    """The best penalty, and each story's score under it from a fit that left the story's stretch out."""
    count = len(examples.labels)
    folds = np.arange(count) * FOLDS // count
    trials: list[tuple[float, float, Scores]] = []
    for penalty in PENALTIES:
        scores = np.zeros(count)
        for left_out in (folds == fold for fold in range(FOLDS)):
            scores[left_out] = _scores(examples, _fit(examples, ~left_out, penalty))[left_out]
        trials.append((_log_loss(scores, examples.labels, examples.weights), penalty, scores))
        if trials[-1][0] > trials[-2:][0][0]:
            break
    return min(trials, key=lambda trial: trial[0])[1:]


def _fit(examples: LabelledStories, rows: Labels, penalty: float) -> Scores:
    """The intercept, the weight of the built-in importance, and then that of each feature."""
    weights = examples.weights * rows

    def loss_and_gradient(fitted: Scores) -> tuple[float, Scores]:
        scores, penalised = _scores(examples, fitted), fitted[2:]
        errors = weights * (expit(scores) - examples.labels)
        of_features = errors.astype(np.float32) @ examples.features + penalty * penalised
        loss = _log_loss(scores, examples.labels, weights) + penalty / 2 * float(penalised @ penalised)
        return loss, np.concatenate(([errors.sum(), errors @ examples.built_in], of_features))

    start = np.zeros(2 + len(examples.names))
    options = {"maxiter": ITERATIONS, "maxcor": 5}
    return np.asarray(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x)


def _scores(examples: LabelledStories, fitted: Scores) -> Scores:
    return np.asarray(
        fitted[0] + fitted[1] * examples.built_in + examples.features @ fitted[2:].astype(np.float32)
    )


def _log_loss(scores: Scores, labels: Labels, weights: Scores) -> float:
    return float(weights @ (np.logaddexp(0, scores) - labels * scores))


def _since(
    previous: LearnedImportance, examples: LabelledStories, scores: Scores
) -> tuple[float, float] | None:
    """The AUC of `scores` and of `previous`, on the stories that are new to it."""
    unseen = np.array([article.published_at > previous.until for article in examples.articles])
    labels = examples.labels[unseen]
    if min(labels.sum(), (~labels).sum()) < FEWEST_POSITIVES:
        return None
    theirs = np.array(
        [0.0, previous.built_in_weight, *(previous.weights.get(n, 0.0) for n in examples.names)]
    )
    return auc(scores[unseen], labels), auc(_scores(examples, theirs)[unseen], labels)


def _utc_day(moment: float) -> int:
    return int(moment // 86400)
