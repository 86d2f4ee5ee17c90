"""What must hold for all three."""

import json
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from models.errors import InputError
from models.events.types import Article, Log
from models.ranking.scoring.neural import scorer as scorer_module
from models.ranking.scoring.neural.examples import Examples
from models.ranking.scoring.neural.impressions import LabelledRequest
from models.ranking.scoring.neural.inputs import RerankRequest
from models.ranking.scoring.neural.loop import predict
from models.ranking.scoring.neural.reranker import Reranker
from models.ranking.scoring.neural.scorer import NeuralScorer
from models.ranking.settings import RERANKERS
from tests.models.ranking.neural.planted import (
    GRAPH,
    accuracy,
    by_history,
    every_clue,
    planted_log,
    stock,
    stories,
    trained,
)

LOG = planted_log(every_clue, traders=300)


@pytest.fixture(scope="module", params=RERANKERS)
def reranker(request):
    return Reranker(request.param, 0.5, trained(request.param, LOG))


@pytest.fixture
def scorer(reranker):
    """One that has read nothing yet."""
    return NeuralScorer(reranker.scorer.network, reranker.scorer.text_encoder)


@pytest.fixture
def requests():
    random = Random(2)
    return [
        RerankRequest(
            "u", LOG.articles[:reads], [stock(1, 1)][:held], stories(every_clue, range(offered), random)
        )
        for reads, held, offered in [(0, 0, 2), (1, 1, 4), (70, 1, 3), (0, 1, 1), (5, 0, 0), (12, 0, 4)]
    ]


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


def test_a_new_user_gets_new_stories_like_those_they_read(scorer):
    assert accuracy(scorer, by_history(every_clue)) > 0.95


def test_trades_alone_bring_stories_on_those_stocks(scorer):
    def ask(random, group, other):
        candidates = stories(every_clue, [group, other], random)
        return RerankRequest("u", [], list(candidates[0].entities), candidates)

    assert accuracy(scorer, ask) > 0.8


def test_a_score_does_not_depend_on_the_rest_of_the_batch(scorer, reranker, requests):
    together = scorer.score(requests)
    assert [len(scores) for scores in together] == [len(request.candidates) for request in requests]
    assert_same(together, [reranker.score([request])[0] for request in requests])
    assert scorer.score([]) == []


def test_serving_scores_as_training_does(scorer, requests):
    examples = Examples.of([LabelledRequest(request, 1e7, 0) for request in requests], scorer.text_encoder)
    rows = zip(predict(scorer.network, examples), requests, strict=True)
    assert_same(scorer.score(requests), [row[: len(request.candidates)] for row, request in rows])


def test_each_article_is_read_once_and_again_when_corrected_or_relinked(scorer, requests, monkeypatch):
    read, network_read = [], scorer.network.read
    monkeypatch.setattr(
        scorer.network, "read", lambda t, at: read.extend(t.keys.tolist()) or network_read(t, at)
    )
    first = scorer.score(requests * 2)
    scorer.score(requests)
    assert len(read) == len(set(read)) > 50

    read.clear()
    corrected = replace(requests[1].candidates[0], title="term2x1 term2x2", updated_at=5.0)
    [[score]] = scorer.score([requests[1]._replace(candidates=[corrected])])
    assert len(read) == 1
    assert score != pytest.approx(first[1][0])

    relinked = replace(corrected, entities={}, linker="newer")
    scorer.score([requests[1]._replace(candidates=[relinked])])
    assert len(read) == 2


def test_a_full_memory_is_emptied_and_scores_stay(scorer, requests, monkeypatch):
    before = scorer.score(requests)
    monkeypatch.setattr(scorer_module, "REMEMBERED", 3)
    assert_same(before, [scorer.score([request])[0] for request in requests])
    assert len(scorer._rows) < 20


def test_odd_articles_get_a_score(scorer):
    odd = [
        Article("empty", 0.0, ""),
        Article("emoji", 0.0, "🚀🚀", entities={"stock:DELISTED": 1.0}),
        Article("long", 0.0, "word " * 50_000, "字" * 100_000, entities=dict.fromkeys(GRAPH.ids, 0.5)),
    ]
    for scores in scorer.score(
        [RerankRequest("u", odd, ["stock:DELISTED"], odd), RerankRequest("v", [], [], odd[:1])]
    ):
        assert np.isfinite(scores).all()


def test_it_is_saved_whole_with_no_pickle_and_no_user(reranker, requests, tmp_path):
    reranker.save(tmp_path)
    loaded = Reranker.load(tmp_path, GRAPH)
    assert (loaded.name, loaded.weight) == (reranker.name, 0.5)
    assert_same(loaded.score(requests), reranker.score(requests))
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors"}
    assert not any(b"reader-" in file.read_bytes() for file in tmp_path.iterdir())

    for other in (1, 3):
        (tmp_path / "reranker.json").write_text(json.dumps({"format": other, "name": reranker.name}))
        with pytest.raises(InputError, match=f"format {other}"):
            Reranker.load(tmp_path, GRAPH)


@pytest.mark.parametrize("name", RERANKERS)
def test_like_titles_match_before_anything_is_learned(name):
    def story(random, group):
        return {"title": every_clue(random, group)["title"]}

    untrained = trained(name, planted_log(story, articles=60), epochs=1, learning_rate=1e-9)
    assert accuracy(untrained, by_history(story)) > 0.75


@pytest.mark.parametrize("name", RERANKERS)
def test_a_seed_repeats(name, requests):
    log = planted_log(every_clue, articles=60)
    first, second = (trained(name, log, epochs=1).score(requests) for _ in range(2))
    np.testing.assert_array_equal(np.concatenate(first), np.concatenate(second))


def test_too_few_clicks_are_refused():
    with pytest.raises(InputError, match="needs 50 clicks"):
        trained("dkn", Log(LOG.articles, LOG.trades, LOG.clicks[:30]))


def test_an_unknown_part_is_refused():
    with pytest.raises(InputError, match="EEG has graph, not 'topics'"):
        trained("eeg", LOG, without=("topics",))
