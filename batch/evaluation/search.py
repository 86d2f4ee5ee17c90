"""Choosing p, q and the trim share on the last clicks before the test date, and never on the test."""

from dataclasses import replace
from itertools import product

from msgspec import Struct

from batch.evaluation.experiment import Experiment
from batch.evaluation.scores import Estimate, estimate
from batch.recipe import Recipe
from models.errors import InputError

BIASES = (1.0, 0.25, 4.0)  # For p and q. A tie goes to the first.
TRIMS = (0.0, 0.25, 0.5)
VALIDATION_SHARE = 0.2
FEWEST_CLICKS = 50


class Trial(Struct, frozen=True):
    p: float
    q: float
    trim: float
    ndcg: Estimate


def search(experiment: Experiment, recipe: Recipe, ranker: str) -> tuple[Recipe, list[Trial]]:
    """The best recipe for a ranker. Every p and q is tried, and then the other trims with the best pair."""
    past = experiment.log.before(experiment.start)
    if len(past.clicks) < FEWEST_CLICKS:
        raise InputError(
            f"--search needs {FEWEST_CLICKS} clicks before the test date, and there are {len(past.clicks)}"
        )
    validation = replace(
        experiment, log=past, start=past.clicks[-int(len(past.clicks) * VALIDATION_SHARE)].at
    )

    def attempt(p: float, q: float, trim: float) -> Trial:
        ((_, replayed),) = validation.run(_adjusted(recipe, p, q, trim), [ranker])
        return Trial(p, q, trim, estimate(replayed.outcomes.gains, replayed.outcomes.users))

    trials = [attempt(p, q, recipe.feed.trim) for p, q in product(BIASES, BIASES)]
    best = best_of(trials)
    trials += [attempt(best.p, best.q, trim) for trim in TRIMS if trim != recipe.feed.trim]
    best = best_of(trials)
    return _adjusted(recipe, best.p, best.q, best.trim), trials


def best_of(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.ndcg.value)


def _adjusted(recipe: Recipe, p: float, q: float, trim: float) -> Recipe:
    return replace(
        recipe, embedding=replace(recipe.embedding, p=p, q=q), feed=replace(recipe.feed, trim=trim)
    )
