"""One run of `evaluate`: search if asked, train, replay each ranker, and gather the figures."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from batch.evaluation.experiment import Experiment
from batch.evaluation.figures import paired_gains, result_of
from batch.evaluation.paper import paper_protocol
from batch.evaluation.replaying import Replayed
from batch.evaluation.report import EvaluationReport, Winner
from batch.evaluation.search import Trial, search
from batch.recipe import Recipe

SIMULATED = "simulated"  # The source of the simulator's stories.


def evaluate(
    experiment: Experiment,
    recipe: Recipe,
    rankers: Sequence[str],
    *,
    retrain_days: float | None = None,
    tune: bool = False,
    paper: bool = False,
) -> tuple[EvaluationReport, Replayed]:
    """The first ranker is the one that is tuned, compared with the others, and whose feeds are returned."""
    trials: list[Trial] = []
    if tune:
        recipe, trials = search(experiment, recipe, rankers[0])
    replays = dict(experiment.run(recipe, rankers, retrain_days))
    first, log = replays[rankers[0]], experiment.log
    report = replace(
        without_feeds(experiment, recipe),
        retrain_days=retrain_days,
        rankers={name: result_of(each, log.articles, recipe.feed.window) for name, each in replays.items()},
        paired={name: paired_gains(first.outcomes, replays[name].outcomes) for name in rankers[1:]},
        paper=paper_protocol(experiment.graph, log, recipe) if paper else [],
        trials=trials,
        winner=_winner(replays),
    )
    return report, first


def _winner(replays: dict[str, Replayed]) -> Winner | None:
    if len(replays) < 2:
        return None
    best, second, *_ = sorted(replays, key=lambda name: -replays[name].outcomes.gains.sum())
    return Winner(best, second, paired_gains(replays[best].outcomes, replays[second].outcomes)["all"])


def without_feeds(experiment: Experiment, recipe: Recipe) -> EvaluationReport:
    simulated = any(article.source == SIMULATED for article in experiment.log.articles)
    return EvaluationReport(simulated, experiment.start, None, recipe, {}, {}, [], [])


def feed_lines(replayed: Replayed) -> bytes:
    """JSON lines: each click, with the feed just before it."""
    return msgspec.json.Encoder().encode_lines(
        {"user_id": click.user_id, "article_id": click.article_id, "items": feed}
        for click, feed in zip(replayed.clicks, replayed.feeds, strict=True)
    )
