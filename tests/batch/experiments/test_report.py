"""Reports on the simulated market, whose users click more on the industry that was planted for them."""

import time

import numpy as np
import pytest
from msgspec.json import decode

from batch.archive.archive import Archive
from batch.audit.archive import AuditArchive
from batch.audit.erasures import EraseRequest
from batch.audit.records import Delivery, SentItem, SentList, user_key
from batch.experiments.report import report_experiments
from models.errors import InputError
from models.events.types import Click, Impression, Log
from models.experiments.assignment import Experiments
from models.experiments.settings import VariantSettings
from models.experiments.statistics import lift_of, rate_of, share_of
from models.ranking.request import Request
from models.ranking.settings import FeedSettings
from models.replay import Replay, in_time_order
from streams.feeds.encoding import FeedEncoder
from tickerfeed.sample import simulate
from tickerfeed.sample.simulator import favourite_industries

USERS, NOW = 3000, int(time.time())
IDS = [f"sim-{number}" for number in range(USERS)]
HALVES = {"control": VariantSettings(0.5), "new": VariantSettings(0.5)}
RANKERS = {
    "a": VariantSettings(0.1, "newest"),
    "b": VariantSettings(0.1, "holdings"),
    "ab": VariantSettings(0.1, "newest", interleave="holdings"),
}


@pytest.fixture(scope="module")
def market(master, model, linker):
    """For each ranker's variant, every user's feed and the chance of a click on each of its items."""
    events = simulate(
        master, users=USERS, articles=200, trades=3 * USERS, clicks=0, start=NOW - 86400, hours=24
    )
    articles = linker.link(events.news)
    replay = Replay(model, FeedSettings(), experiments=Experiments({"x": RANKERS}))
    for event in in_time_order(Log(articles, events.trades)):
        replay.add(event)
    industry = {f"stock:{each.symbol}": each.industry[-1] for each in master.securities}
    about = {each.id: {industry[stock] for stock in each.subjects} for each in articles}
    favourites = favourite_industries(master, USERS)
    keenness = np.random.default_rng(0).beta(
        0.7, 3, (USERS, 1)
    )  # So a user's clicks are far from independent.
    made = {}
    for name in ("a", "b", "ab"):
        feeds = replay.engine.recommend(Request(replay.request(IDS).users, variant=f"x/{name}"))
        liked = [[own in about[id_] for id_ in feeds.article_ids(i)] for i, own in enumerate(favourites)]
        made[name] = feeds, keenness * np.where(liked, 1, 0.6) / np.arange(1, 11) ** 0.3
    return made


def clicks_of(chances, random):
    return random.random(chances.shape) < chances


def lift(control, treated):
    rates = (rate_of(own.sum(axis=1).astype(float), np.full(len(own), 10.0)) for own in (treated, control))
    return lift_of(*rates)


@pytest.mark.parametrize("planted", [0, 0.25])
def test_the_interval_misses_the_true_lift_one_time_in_twenty(market, planted):
    random, chances, lifts = np.random.default_rng(1), market["b"][1][:1500] / 1.25, []
    for trial in range(400):
        variant_of = Experiments({f"trial-{trial}": HALVES}).variant_of
        treated = np.array([variant_of(user).endswith("new") for user in IDS[:1500]])
        clicks = clicks_of(chances * (1 + planted * treated[:, None]), random)
        lifts.append(lift(clicks[~treated], clicks[treated]))
    assert 0.025 < np.mean([each.excludes(planted) for each in lifts]) < 0.08
    assert np.mean([each.value for each in lifts]) == pytest.approx(planted, abs=0.02)


def test_interleaving_finds_the_better_ranker_with_less_traffic(market):
    random, (feeds, chances) = np.random.default_rng(2), market["ab"]

    def by_split(users):
        a, b = np.array_split(random.integers(USERS, size=users), 2)
        found = lift(clicks_of(market["a"][1][a], random), clicks_of(market["b"][1][b], random))
        return found.excludes(0) and found.value > 0

    def by_interleaving(users, chances=chances):
        chosen = random.integers(USERS, size=users)
        clicks = clicks_of(chances[chosen], random)
        a, b = ((clicks & (feeds.teams[chosen] == team)).sum(axis=1).astype(float) for team in (0, 1))
        return share_of(b, a + b).excludes(0.5)

    def power(test, *arguments):
        return np.mean([test(*arguments) for _ in range(300)])

    assert power(by_interleaving, 500) > 0.9 > power(by_split, 1000) > 0.5
    indifferent = chances.mean(axis=1, keepdims=True) / np.arange(1, 11)  # Only the position counts.
    assert power(by_interleaving, 300, indifferent) < 0.1


@pytest.fixture
def stores(tmp_path):
    return AuditArchive(tmp_path / "audit"), Archive(tmp_path)


def sent(user, variant, at, *article_ids, **fields):
    items = list(map(SentItem, article_ids))
    return Delivery("feed", at * 1000, SentList(user, items, f"{user}@{at}", "m", variant, **fields))


def test_a_planted_lift_is_recovered_from_the_archives(market, stores):
    (trail, archive), (feeds, chances) = stores, market["b"]
    variant_of, random = Experiments({"x": HALVES}).variant_of, np.random.default_rng(3)
    deliveries, clicks = [], []
    for i, record in enumerate(FeedEncoder().encode(feeds, 1)):
        feed = decode(record, type=SentList)
        feed.variant = variant_of(feed.user_id)
        deliveries += [Delivery("feed", NOW * 1000, feed), Delivery("served", NOW * 1000 + 1, feed)]
        for place in np.flatnonzero(
            clicks_of(chances[i] * (1 if feed.variant == "x/new" else 1 / 1.3), random)
        ):
            clicks.append(Click(feed.user_id, feed.items[place].article_id, NOW + 5, str(place)))
    trail.append(deliveries, {})
    archive.append(clicks, {})

    [report] = report_experiments(trail, archive, {"x": HALVES})
    control, new = report.variants
    assert (report.baseline, report.impressions_from, report.warnings) == ("control", "feeds", [])
    assert (control.users + new.users, control.clicks + new.clicks) == (USERS, len(clicks))
    assert new.impressions == 10 * new.users
    assert 0 < new.lift.low < 0.3 < new.lift.high
    [skewed] = report_experiments(trail, archive, {"x": HALVES | {"new": VariantSettings(0.4)}}, "x")
    assert "the split is off" in skewed.warnings[0]
    with pytest.raises(InputError, match="no experiment 'y'"):
        report_experiments(trail, archive, {}, "y")


def test_what_counts_for_a_holdout_an_interleaving_and_a_finished_experiment(stores):
    trail, archive = stores
    feeds = [
        sent("held", "x/control", NOW, holdout=True),
        sent("mixed", "x/duel", NOW, "n1", "n2", "n3", teams=["a", "b", None]),
        sent("mixed", "x/duel", NOW + 2, "n2", "n1", teams=["a", "b"]),
        sent("mixed", "x/duel", NOW + 9, "n1", teams=["a"]),
        *(sent("crossed", variant, NOW + i, "n1") for i, variant in enumerate(("x/control", "x/duel"))),
        sent("erased", "x/duel", NOW, "n1"),
        sent("outside", "default", NOW, "n1"),
    ]
    trail.append(feeds, {})
    trail.append([EraseRequest(user_key("erased"), None, NOW * 1000)], {})
    archive.append(
        [
            Impression("held", ("own1", "own2"), NOW + 1, "i1"),
            Impression("mixed", ("n1", "n2"), NOW + 1, "i2"),
            *(
                Click("held", id_, at, id_)
                for id_, at in (("early", NOW - 1), ("own1", NOW + 2), ("late", NOW + 99))
            ),
            Click("mixed", "n1", NOW + 3, "c1"),
            Click("mixed", "n2", NOW + 3, "c2", f"mixed@{NOW}"),
            Click("mixed", "n3", NOW + 3, "c3"),
        ],
        {},
    )
    [report] = report_experiments(trail, archive, {})
    counts = [(one.users, one.impressions, one.clicks, one.clicks_per_user.value) for one in report.variants]
    assert (report.impressions_from, counts) == ("app", [(1, 2, 1, 1.0), (1, 2, 2, 3.0)])
    duel = report.variants[1]
    assert (duel.interleaving.clicks_a, duel.interleaving.clicks_b, duel.lift.value, duel.lift.low) == (
        0,
        2,
        1,
        None,
    )
    assert "1 user(s) had several variants" in report.warnings[0]
    [unstarted] = report_experiments(trail, archive, {"y": HALVES}, "y")
    assert [(one.users, one.click_through) for one in unstarted.variants] == [(0, None)] * 2
