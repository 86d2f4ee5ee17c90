from dataclasses import replace

import numpy as np
import pytest

from batch.settings import BatchSettings
from batch.training.gate import Gate
from batch.training.sanity import lost_stocks, unsound
from models.events.types import Log
from models.graph.core import CoreGraph
from models.graph.master import Master, Security
from tickerfeed.sample import simulated_master

SETTINGS = BatchSettings(gate_clicks=100)


def upside_down(model):
    weights = model.ranker.weights
    weights = replace(weights, linear=-weights.linear, output=-weights.output)
    return replace(model, ranker=replace(model.ranker, weights=weights))


def with_entities(model, entities):
    return replace(model, space=replace(model.space, entities=entities))


def having_seen_everything(model, log):
    return replace(model, space=replace(model.space, until=np.array([log.clicks[-1].at])))


def test_a_sound_model_is_judged_on_unseen_clicks_and_then_refitted(
    recipe, master, graph, linker, log, model
):
    trained_on = []

    def train(past):
        trained_on.append(past)
        return recipe.model(graph, linker, past)

    verdict = Gate(model, recipe.feed, SETTINGS).judge(master, log, train)
    held_out = log.clicks[len(trained_on[0].clicks) :]
    assert verdict.model.space.until[0] >= log.clicks[-1].at
    assert trained_on[1] is log
    assert verdict.scores["clicks"] == len(held_out) >= 100
    assert held_out[0].at > model.space.until[0]


@pytest.mark.parametrize("live_has_seen_them", [False, True])
def test_a_worse_model_is_refused(recipe, master, log, model, live_has_seen_them):
    live = having_seen_everything(model, log) if live_has_seen_them else model
    verdict = Gate(live, recipe.feed, SETTINGS).judge(master, log, lambda _: upside_down(model))
    assert (verdict.model, verdict.failed_check) == (None, "scores")
    assert verdict.scores["candidate"] < verdict.scores["live"]
    assert "against the live model's" in verdict.reason


def test_training_again_on_the_same_log_passes(recipe, master, graph, linker, log):
    def train(past):
        return recipe.model(graph, linker, past)

    verdict = Gate(train(log), recipe.feed, SETTINGS).judge(master, log, train)
    assert verdict.model and verdict.scores


def test_with_too_few_clicks_only_sanity_counts(recipe, master, log, model):
    few = replace(log, clicks=log.clicks[-150:])
    verdict = Gate(model, recipe.feed, SETTINGS).judge(master, few, lambda _: upside_down(model))
    assert verdict.model and "too few clicks" in verdict.reason


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda each: each * np.nan, "NaN"),
        (np.zeros_like, "zero"),
        (lambda each: each * 1e-4 + 1, "mean cosine"),
    ],
)
def test_a_refit_that_is_broken_is_refused(recipe, master, log, model, spoil, cause):
    models = iter([model, with_entities(model, spoil(model.space.entities))])
    verdict = Gate(model, recipe.feed, SETTINGS).judge(master, log, lambda _: next(models))
    assert (verdict.model, verdict.failed_check) == (None, "vectors")
    assert cause in verdict.reason


@pytest.mark.parametrize("industry", [(), ("Banks",)])
@pytest.mark.parametrize("stocks", [1, 25, 300])
def test_a_plain_master_is_not_taken_for_collapse(recipe, stocks, industry):
    listed = [Security(f"S{number}", f"Name {number}", industry=industry) for number in range(stocks)]
    graph = CoreGraph.build(Master(listed))
    assert unsound(recipe.model(graph, recipe.linker(graph, []), Log())) is None


def test_a_master_may_change_but_not_lose_a_large_share(master):
    assert lost_stocks(master, Master(master.securities[:100]), 0.25) is None
    assert "lost 60 of the live model's 120" in lost_stocks(master, Master(master.securities[:60]), 0.25)
    assert lost_stocks(master, Master(simulated_master(400).securities[120:]), 0.25) is None
