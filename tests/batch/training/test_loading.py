from dataclasses import replace
from random import Random

import pytest

from batch.archive.archive import DAY, Archive
from batch.settings import BatchSettings
from batch.training import loading, user_sample
from batch.training.loading import training_events
from batch.training.nightly import NightlyJob
from models.events.rules import rule_of
from models.events.types import (
    AccountSnapshot,
    Article,
    Click,
    Control,
    Holding,
    Impression,
    News,
    PreferenceChange,
    Rule,
    Trade,
)
from models.news.importance.labels.trade_bursts import TradeBursts
from models.registry.registry import Registry
from models.users.corporate_actions import CorporateActions
from models.users.history import histories_of
from models.users.profile import fact_of
from tests.models.news.importance.planted_wire import planted_wire

END = 1_772_409_600.0
STORY = News("n", END, "A story")
SIDES = ("buy", "buy", "sell", "short", "cover", "watch", "unwatch")
ACTIONS = [
    Rule("split", "A", END - 400 * DAY, ratio="3"),
    Rule("rename", "B", END - 300 * DAY, to="E", ratio="1/2"),
    Rule("split", "E", END - 250 * DAY, ratio="4"),
    Rule("split", "C", END - 100 * DAY, ratio="1/4"),
    Rule("rename", "A", END - 50 * DAY, to="F", ratio="1"),
]


def archived(folder, *events):
    archive = Archive(folder / "archive")
    archive.append([STORY, *events], {})
    return archive


def buy(user, days_ago, symbol="A"):
    return Trade(user, symbol, "buy", END - days_ago * DAY, f"t{days_ago}", 1.0)


def traders(events):
    return {trade.user_id for trade in events.trades}


def random_history(user, random):
    for number in range(random.choice((10, 60, 150))):
        at, symbol = END - random.uniform(0, 700) * DAY, random.choice("ABCD")
        if random.random() < 0.02:
            yield AccountSnapshot(user, (Holding(symbol, random.choice(("7.5", "-3"))),), at, f"s{number}")
        else:
            quantity = None if random.random() < 0.03 else random.randint(1, 400) / 10
            yield Trade(user, symbol, random.choice(SIDES), at, f"t{number}", quantity)


def positions_of(user, events):
    profile = b"".join(fact_of(each) for each in (*events.trades, *events.positions) if each.user_id == user)
    found = histories_of([profile], CorporateActions(ACTIONS), END).positions
    fields = ["key", "whole", "fraction", "direction", "watched"]
    return sorted(found[found["held"] | found["watched"]][fields].tolist())


def test_a_small_archive_is_read_whole(tmp_path):
    archive = archived(tmp_path, buy("ann", 900), buy("ann", 800), buy("bob", 1))
    assert training_events(archive, BatchSettings()) == archive.events(180)


@pytest.mark.parametrize("newest_kept", [5, 1000])
def test_folding_leaves_every_position_as_it_was(tmp_path, monkeypatch, newest_kept):
    monkeypatch.setattr(loading, "NEWEST_KEPT", newest_kept)
    monkeypatch.setattr(user_sample, "LOT_ROWS", 2000)
    random, users = Random(0), [f"u{number}" for number in range(80)]
    history = [event for user in users for event in random_history(user, random)]
    archive = archived(tmp_path, *history, *ACTIONS)
    archive.append(history[::3], {})  # As after a crash.
    whole, folded = archive.events(180), training_events(archive, BatchSettings(training_users=200))
    assert len(folded.trades) < len(whole.trades) / 2
    assert folded.trades == sorted(folded.trades, key=lambda trade: trade.at)
    for user in users:
        assert positions_of(user, folded) == positions_of(user, whole), user


def test_the_recently_active_come_first_and_stay_chosen(tmp_path, monkeypatch):
    active = [buy(f"active{number}", 1 + number / 2) for number in range(30)]
    archive = archived(tmp_path, *active, *(buy(f"idle{number}", 200) for number in range(30)))
    settings = BatchSettings(training_users=10)
    chosen = traders(training_events(archive, settings))
    assert len(chosen) == 10 and all(user.startswith("active") for user in chosen)
    monkeypatch.setattr(user_sample, "RANGE_USERS", 7)  # Nor does the number of passes matter.
    archive.append([buy(trade.user_id, 0.1) for trade in active[15:]], {})
    assert traders(training_events(archive, settings)) == chosen


def test_busy_users_make_the_sample_smaller_and_a_bot_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(user_sample, "BOT_ROWS", 100)
    people = [buy(f"u{number}", day) for number in range(10) for day in range(50)]
    archive = archived(tmp_path, *people, *(buy("bot", day) for day in range(101)))
    assert len(training_events(archive, BatchSettings(training_users=10)).trades) == 200
    assert traders(training_events(archive, BatchSettings(training_users=29))) == {f"u{n}" for n in range(10)}


def test_what_was_erased_is_not_folded_in_and_an_opt_out_takes_no_place(tmp_path):
    archive = archived(tmp_path, buy("ann", 500), buy("ann", 300), buy("bob", 1))
    rules = [rule_of(Control("erase", "ann", END - 400 * DAY)), rule_of(Control("opt_out", "bob", 1.0))]
    (trade,) = training_events(archive, BatchSettings(training_users=1), rules).trades
    assert (trade.user_id, trade.quantity) == ("ann", 1)


def test_a_chosen_user_keeps_every_kind_of_event_on_s3_too(s3_home):
    click, shown = Click("ann", "n", END + 9, "c"), Impression("ann", ("n",), END + 5, "i")
    mute = PreferenceChange("ann", (("symbol:A", True),), END - 900 * DAY, "p")
    ignored = Impression("ann", ("n",), END - DAY, "j")
    archive = archived(s3_home, buy("ann", 1), click, shown, ignored, mute, buy("bob", 200))
    found = training_events(archive, BatchSettings(training_users=1))
    assert found == replace(archive.events(180), trades=[buy("ann", 1)])
    assert (found.clicks, found.impressions, found.preferences) == ([click], [shown], [mute])


def test_the_job_trains_and_gates_on_the_sample(tmp_path, recipe, master, events):
    Archive(tmp_path / "archive").append([*events.news, *events.trades, *events.clicks[:250]], {})
    job = NightlyJob(tmp_path, recipe, BatchSettings(training_users=50, gate_clicks=25), master)
    first, second = job.run(), job.run()
    sample = training_events(Archive(tmp_path / "archive"), job.settings)
    assert (first.data.trades, first.data.clicks) == (len(sample.trades), len(sample.clicks))
    assert len(Registry(tmp_path / "models").live().space.user_keys) == 50
    assert second.data == first.data and second.promoted


def test_a_sample_still_shows_the_bursts_of_trades(tmp_path):
    wire = planted_wire()
    old = [Trade(f"u{number}", "AAPL", "buy", END - 9000 * DAY, "old") for number in range(12)]
    idle = [Trade(f"idle{number}", "BA", "buy", END - 9000 * DAY, "old") for number in range(1000)]
    (archive := Archive(tmp_path)).append([*wire.news, *wire.trades(), *old, *idle], {})
    sample = training_events(archive, BatchSettings(training_users=300))
    assert len(traders(sample)) == 300
    bursts = TradeBursts(sample.trades)
    labels = [
        bursts.label(Article(story.id, story.published_at, "", entities={f"stock:{symbol}": 1.0}))
        for symbol, story in wire.mattered
    ]
    assert labels.count(True) > 0.8 * len(labels)


def test_frequent_snapshots_are_thinned_and_make_nobody_a_bot(tmp_path, monkeypatch):
    monkeypatch.setattr(user_sample, "BOT_ROWS", 200)
    daily = [
        AccountSnapshot("ann", (Holding("D", str(day + 1)),), END - day * DAY, f"s{day}")
        for day in range(400)
    ]
    found = training_events(archived(tmp_path, *daily), BatchSettings(training_users=10))
    assert len(found.positions) == 8 and found.positions[-1] == daily[0]
    assert [(trade.symbol, trade.quantity) for trade in found.trades] == [("D", 182)]
