import json

import polars as pl

from batch.archive.archive import Archive
from models.events.files import read_folder
from models.events.rules import rule_of
from models.events.settings import EventSettings
from models.events.types import (
    AccountSnapshot,
    Click,
    Control,
    Holding,
    Impression,
    News,
    PreferenceChange,
    Rule,
    Trade,
)
from models.users.profile import identity_of


def test_files_without_the_newer_columns_read_and_merge_with_those_that_have_them(tmp_path):
    archive = Archive(tmp_path)
    old = [News("a", 1.0, "t"), Trade("u", "A", "buy", 1.0, "1", 5.0), Rule("restrict", "A", 1.0)]
    archive.append(old, {})
    for table, columns in (("articles", 8), ("trades", 6), ("rules", 4)):
        [path] = (tmp_path / table).iterdir()
        frame = pl.read_parquet(path)
        frame.select(*frame.columns[:columns], pl.col("^user_key$")).write_parquet(path)
    (tmp_path / "archive.json").write_text('{"format": 1}')
    new = [
        News("b", 2.0, "t", priority="high", language="en", entitlement="pro"),
        Trade("u", "A", "short", 2.0, "2", 1e14, 9.5, "100000000000000.000000001"),
        Rule("rename", "A", 2.0, to="B", ratio="1/3", sequence=7, names=("Ay",)),
    ]
    snapshot = AccountSnapshot("u", (Holding("A", "-1.5", 3.0), Holding("B", "2")), 3.0, "s")
    for _ in range(8):
        Archive(tmp_path).append([*new, snapshot], {})
    for _ in range(2):
        events = archive.events(days=1)
        assert [events.news, events.trades, events.rules] == list(map(list, zip(old, new, strict=True)))
        assert events.positions == [snapshot]
        archive.maintain(keep_days=1)


def test_a_repeat_means_the_same_in_files_the_archive_and_a_store(tmp_path):
    sent = [("A", 10), ("A", 10), ("A", 20), ("B", 30), ("A", 86_400 + 10)]
    trades = [Trade("u", symbol, "buy", 1_728_000_000 + at, "7") for symbol, at in sent]
    lines = [
        {"user_id": "u", "symbol": each.symbol, "side": "buy", "at": each.at, "id": 7} for each in trades
    ]
    (tmp_path / "trades.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (archive := Archive(tmp_path / "archive")).append(trades, {})
    counted = [trades[0], *trades[3:]]
    assert read_folder(tmp_path, EventSettings()).trades == archive.events(days=1).trades == counted
    assert len(set(map(identity_of, trades))) == len(set(map(identity_of, counted))) == 3


def test_a_resent_original_undoes_no_correction_in_files_or_the_archive(tmp_path):
    titles, archive = ["wrong", "right", "wrong"], Archive(tmp_path / "archive")
    lines = [{"id": "n", "published_at": 1_728_000_000, "title": title} for title in titles]
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, lines)))
    archive.append(
        [News("n", 1.0, title, updated_at=at, undated=True) for at, title in enumerate(titles)], {}
    )
    for news in (read_folder(tmp_path, EventSettings()).news, archive.news(10)):
        assert [story.title for story in news] == ["right"]


def test_an_erasure_takes_snapshots_and_its_resend_takes_nothing(tmp_path):
    archive = Archive(tmp_path)
    before, after = (AccountSnapshot("u", (), at, str(at)) for at in (1.0, 6.0))
    erasures = [rule_of(Control("erase", "u", at, undated=True)) for at in (5.0, 9.0)]
    archive.append([before, after], {})
    archive.append(erasures, {})
    archive.maintain(keep_days=1)
    assert archive.events(days=1).positions == [after]


def test_training_gets_every_preference_and_the_impressions_near_a_click(tmp_path):
    archive = Archive(tmp_path)
    change = PreferenceChange(
        "u", (("entitlements", ("gold",)), ("daily_cap", 1), ("symbol:F", True)), 1.0, "p"
    )
    screens = [Impression("u", ("n1", "n2"), at, str(at), "f") for at in (100.0, 9000.0, 10_810.0, 20_000.0)]
    archive.append(
        [change, *screens, Impression("v", ("n1",), 10_700.0, "i"), Click("u", "n1", 10_790.0, "c")], {}
    )
    events = archive.events(days=1)
    assert (events.preferences, events.impressions) == ([change], screens[1:3])
