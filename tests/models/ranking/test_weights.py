import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from models.embedding.space import Space
from models.graph.core import CoreGraph
from models.ranking.features.article import RecencyFeatures
from models.ranking.features.feature_set import FeatureSet
from models.ranking.features.groups import FEATURES
from models.ranking.index.terms import TermStatistics
from models.ranking.scoring.weights import FeatureWeights, LearnedRanker
from tests.models.planted import Desk, model, one_each
from tests.models.ranking.released.scene import USERS, scene_log

RELEASED = Path(__file__).with_name("released")


def scores_with(weights, folder):
    """Of a holder's feed, from a ranker that was saved and loaded."""
    replace(model().ranker, weights=weights).save(folder)
    desk = Desk(*one_each(), using=replace(model(), ranker=LearnedRanker.load(folder)))
    desk.trade("ann", "CHIPA")
    return {id_: item.score for id_, item in desk.items("ann").items()}


def test_a_released_model_scores_as_it_did(tmp_path):
    log = scene_log()
    LearnedRanker(model().ranker.weights, TermStatistics.learn(log)).save(tmp_path)
    shutil.copy(RELEASED / "network.safetensors", tmp_path)
    ranker = LearnedRanker.load(tmp_path)
    # Features that were added since would add their priors.
    ranker = replace(ranker, weights=ranker.weights.matched_to(dict.fromkeys(FEATURES.names, 0.0)))
    using = replace(model(), graph=CoreGraph.load(RELEASED), space=Space.load(RELEASED), ranker=ranker)
    desk = Desk(*log.articles, *log.trades, *log.clicks, using=using, size=30)
    released = json.loads((RELEASED / "scores.json").read_text())
    for user in USERS:
        scores = {id_: item.score for id_, item in desk.items(user).items()}
        assert scores == pytest.approx(released[user], abs=2e-3)


def test_weights_are_matched_by_name_whatever_their_order(tmp_path):
    rng, prior = np.random.default_rng(0), FeatureWeights.of_priors(FEATURES.priors)
    hidden, output = (rng.normal(size=part.shape).astype(np.float32) for part in (prior.hidden, prior.output))
    weights = replace(prior, hidden=hidden, output=output)
    backwards = FeatureWeights(
        prior.names[::-1], prior.linear[::-1].copy(), hidden[::-1].copy(), prior.bias, output
    )
    assert scores_with(backwards, tmp_path) == scores_with(weights, tmp_path) != scores_with(prior, tmp_path)


def test_a_feature_that_a_model_lacks_takes_its_prior(tmp_path):
    without = {name: prior for name, prior in FEATURES.priors.items() if name != "held"}
    whole, lacking, zeroed = (
        scores_with(FeatureWeights.of_priors(priors), tmp_path)
        for priors in (FEATURES.priors, without, without | {"held": 0.0})
    )
    assert lacking == whole != zeroed


def test_a_weight_for_an_unknown_feature_is_left_out_with_a_warning(tmp_path, caplog):
    newer = FeatureWeights.of_priors({"moon_phase": 9.0} | FEATURES.priors)
    assert scores_with(newer, tmp_path) == scores_with(model().ranker.weights, tmp_path)
    assert "moon_phase" in caplog.text


def test_weights_that_do_not_fit_their_names_are_refused_on_loading(tmp_path):
    weights = model().ranker.weights
    with pytest.raises(ValueError, match="weights for"):
        scores_with(replace(weights, linear=weights.linear[1:]), tmp_path)


def test_two_features_cannot_share_a_name():
    with pytest.raises(ValueError, match="named age"):
        FeatureSet([RecencyFeatures(), RecencyFeatures()], [])
