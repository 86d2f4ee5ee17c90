import json
import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace as replace_field

from batch.evaluation import search as searching
from batch.evaluation.evaluate import evaluate
from batch.evaluation.experiment import Experiment
from batch.evaluation.figures import result_of
from batch.evaluation.page import page_of
from batch.evaluation.replaying import replay_clicks
from models.errors import InputError
from models.events.files import Events
from models.events.types import Article, Click, Log, Trade
from tests.harness import Site
from tickerfeed.sample import SECURITIES, write_folder

RANKERS = ["default", "nnr", "trending", "popular", "random"]


@pytest.fixture(scope="module")
def start(events):
    return events.clicks[-120].at


@pytest.fixture(scope="module")
def experiment(master, events, start, recipe):
    return Experiment.prepare(master, events, start, recipe)


def test_nothing_from_the_future_reaches_a_feed(master, events, start, recipe, experiment):
    """Change a click's article and delete everything after it: the feed before it stays the same."""
    *earlier, last = events.clicks[:-20]
    days = (last.at - start) / 86400 * 0.6  # So that a retraining comes before the click.
    cut = Events(
        [story for story in events.news if story.published_at <= last.at],
        [trade for trade in events.trades if trade.at <= last.at],
        [*earlier, replace_field(last, article_id=events.news[0].id)],
    )
    whole = dict(experiment.run(recipe, RANKERS, days))
    for ranker, replayed in Experiment.prepare(master, cut, start, recipe).run(recipe, RANKERS, days):
        assert len(replayed.feeds) == 100 and all(replayed.feeds)
        assert replayed.feeds == whole[ranker].feeds[:100], ranker


def test_a_swap_takes_effect_from_its_moment(model, recipe, log, start):
    weights = replace(model.ranker.weights, linear=-model.ranker.weights.linear)
    swaps = [(log.clicks[-10].at, replace(model, ranker=replace(model.ranker, weights=weights)))]
    plain, swapped = (replay_clicks(model, recipe.feed, log, start, swaps=each).feeds for each in ((), swaps))
    assert plain[:-10] == swapped[:-10]
    assert plain[-10] != swapped[-10]


def test_figures_on_a_log_small_enough_to_work_out(model, recipe):
    hour = 3600.0
    titles = {"stale": (0, "zero"), "a": (50, "alpha shared"), "b": (51, "beta shared"), "c": (52, "gamma")}
    articles = [
        Article(id_, at * hour, title, linker=model.linker.version) for id_, (at, title) in titles.items()
    ]
    clicks = [("u1", "b"), ("u1", "b"), ("u2", "stale"), ("u3", "c"), ("u3", "unknown")]
    log = Log(
        articles,
        [Trade("u3", "AAPL", "buy", hour, "t"), Trade("u2", "AAPL", "buy", 80 * hour + 2, "t")],
        [Click(user, article, 80 * hour + n, f"c{n}") for n, (user, article) in enumerate(clicks)],
    )
    replayed = replay_clicks(model, replace(recipe.feed, ranker="newest"), log, 60 * hour)
    assert replayed.outcomes.ranks.tolist() == [2, 0, 0, 1, 0]
    assert replayed.outcomes.warm.tolist() == [False, True, False, True, True]

    groups = result_of(replayed, articles, recipe.feed.window).groups
    found = {name: each.value for name, each in groups["all"].estimates.items()}
    # Only a and b have anything in common, a third of their words. The stale story adds pairs that have not.
    diversity = np.mean([1 - (1 / 3) / pairs if pairs else 1 for pairs in (6, 0, 6, 6, 3)])
    expected = {"hit@10": 0.4, "ndcg@10": (1 + 1 / math.log2(3)) / 5, "mrr": 0.3, "coverage": 1}
    assert found == pytest.approx({**expected, "diversity": diversity})
    assert (groups["cold"].clicks, groups["warm"].users) == (2, 2)


def test_the_search_sees_nothing_from_the_test_period(experiment, recipe, monkeypatch):
    monkeypatch.setattr(searching, "BIASES", (1.0, 4.0))
    short = replace(experiment, start=experiment.log.clicks[200].at)
    best, trials = searching.search(short, recipe, "innr")
    blind = replace(short, log=short.log.before(short.start))
    assert searching.search(blind, recipe, "innr") == (best, trials)
    top = max(trials, key=lambda trial: trial.ndcg.value)
    assert (best.embedding.p, best.embedding.q, best.feed.trim) == (top.p, top.q, top.trim)
    assert len({(trial.p, trial.q, trial.trim) for trial in trials}) == 6


def test_the_papers_protocol_finds_planted_industries_and_the_page_shows_it(experiment, recipe):
    report, _ = evaluate(experiment, recipe, ["innr", "random"], paper=True)
    rpi = {(each.trained_on, each.cold_start, each.method): each.rpi.value for each in report.paper}
    assert len(rpi) == 2 * 3 * 6
    for trained_on, cold_start, method in rpi:
        if "NNR" in method:
            assert rpi[trained_on, cold_start, method] > rpi[trained_on, cold_start, "random"]

    page = page_of(report, "<script>x</script>")
    assert "<script" not in page and "http" not in page.replace("http-equiv", "")
    assert "The data is simulated" in page
    ndcg = {name: each.groups["all"].estimates["ndcg@10"].value for name, each in report.rankers.items()}
    assert report.winner.name == max(ndcg, key=ndcg.get) and str(report.winner) in page
    plots = [
        ElementTree.fromstring(part.partition("</figure>")[0].join(["<f>", "</f>"]))
        for part in page.split("<figure>")[1:]
    ]
    assert len(plots) == len(report.groups) + 3 + 6


def test_a_date_with_no_clicks_after_it_is_refused(master, events, recipe):
    with pytest.raises(InputError, match=r"no click at or after 2033-05-18.*the last is at 2026-03-0"):
        Experiment.prepare(master, events, 2e9, recipe)


def test_the_command_repeats_exactly_with_one_thread(tmp_path, events):
    site = Site(tmp_path, "127.0.0.1:1", "redis://127.0.0.1:1")  # It needs no server.
    site.configure("[embedding]\ndim = 16\nwalks = 2\n[linking]\ntagger = false\n")
    write_folder(events, tmp_path)
    command = [
        "evaluate",
        ".",
        "--securities",
        SECURITIES,
        "--test-from",
        "2026-03-05",
        "--threads",
        1,
        "--json",
    ]
    first, second = (site.run(*command, "--feeds", name, PYTHONHASHSEED=name).stdout for name in "12")
    assert first == second
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()

    found, lines = json.loads(first), [json.loads(line) for line in (tmp_path / "1").read_text().splitlines()]
    assert list(found["paired_ndcg@10"]) == ["default - newest", "default - trending"]
    assert found["rankers"]["default"]["all"]["clicks"] == len(lines)
    assert lines[0].keys() == {"user_id", "article_id", "items"}
    assert "the choices are" in site.run(*command, "--ranker", "best", status=2).stderr
