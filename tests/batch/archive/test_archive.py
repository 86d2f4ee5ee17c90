import shutil
import time

import polars as pl
import pytest

from batch.archive.archive import Archive
from batch.archive.tables import CLICKS, TRADES
from models.errors import InputError
from models.events.rules import rule_of
from models.events.types import Article, Click, Control, News, Rule, Trade


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "arch[i]ve")


def click(number, user="u1"):
    return Click(user, f"n{number}", float(number), f"c{number}")


def on_disk(archive, table):
    paths = (archive.folder / table).iterdir()
    return pl.concat([pl.read_parquet(path.read_bytes()) for path in paths])


def backdate(archive, day):
    for path in archive.folder.glob("*/*.parquet"):
        path.rename(path.with_name(day + path.name[10:]))


def test_events_come_back_as_they_went_in(archive, events):
    story = News("新", events.news[-1].published_at + 1, "=标题\n\x00", "b", ("A", "B"), "http://x", "s", 5.0)
    rule = Rule("restrict", "AAPL", 1.0, active=False)
    archive.append([*events.clicks, story, *events.news, *events.trades, rule], {"topic": {0: 7}})
    found = Archive(archive.folder).events(days=30)
    assert found.news == [*events.news, story]
    assert (found.trades, found.clicks, found.rules) == (events.trades, events.clicks, [rule])
    assert archive.offsets() == {"topic": {0: 7}}


def test_a_repeat_counts_once_and_the_later_version_wins(archive):
    for title, updated_at in (("first", 1.0), ("corrected", 2.0), ("first", 1.0)):
        archive.append([Article("n1", 1.0, title, updated_at=updated_at), click(1), click(1, "u2")], {})
    found = archive.events(days=1)
    assert [story.title for story in found.news] == ["corrected"]
    assert sorted(each.user_id for each in found.clicks) == ["u1", "u2"]


def test_training_days_count_back_from_the_newest_story_and_spare_trades(archive):
    trade = Trade("u1", "AAPL", "buy", 1.0, "t1")
    late = Click("u1", "new", 200_000.0, "late")
    archive.append([News("old", 1.0, "a"), News("new", 200_000.0, "b"), click(1), late, trade], {})
    found = archive.events(days=1)
    assert ([story.id for story in found.news], found.clicks, found.trades) == (["new"], [late], [trade])


def test_small_files_are_merged_without_loss_or_repeats(archive):
    for number in range(30):
        archive.append([click(number), click(number + 1)], {})
        archive.maintain(keep_days=1)
    assert len(list((archive.folder / "clicks").iterdir())) < 10
    backdate(archive, time.strftime("%Y-%m-%d", time.gmtime(time.time() - 2 * 86400)))
    archive.maintain(keep_days=10)
    assert len(list((archive.folder / "clicks").iterdir())) == 1
    assert [row for _, rows in archive.stream(CLICKS) for row in rows] == [
        click(number) for number in range(31)
    ]


def test_retention_spares_trades_and_rules(archive):
    archive.append(
        [News("n", 1.0, "t"), click(1), Trade("u", "A", "buy", 1.0, "t"), Rule("retract", "n", 1.0)], {}
    )
    backdate(archive, "2001-01-01")
    archive.maintain(keep_days=400)
    kept = archive.events(days=1)
    assert list(map(len, (kept.news, kept.trades, kept.clicks, kept.rules))) == [0, 1, 0, 1]


def test_erased_rows_leave_the_disk_and_are_never_written_again(archive):
    trade = Trade("gone", "AAPL", "buy", 5.0, "t1")
    archive.append([click(1, "gone"), click(2), trade], {})
    shutil.copy(next((archive.folder / "trades").iterdir()), archive.folder / "trades" / ".draft")
    archive.append([rule_of(Control("erase", "gone", 5.0))], {})

    restarted = Archive(archive.folder)  # As after a crash between the rule and its execution.
    restarted.maintain(keep_days=400)
    assert on_disk(archive, "clicks")["user_id"].to_list() == ["u1"]
    assert on_disk(archive, "trades").is_empty()

    restarted.append([trade, click(3, "gone"), click(6, "gone")], {})
    assert on_disk(archive, "clicks").filter(user_id="gone")["at"].to_list() == [6.0]
    assert list(restarted.stream(TRADES)) == []
    assert "gone" not in str(restarted.rules())


def test_another_format_is_refused(archive):
    archive.append([click(1)], {})
    (archive.folder / "archive.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="archive format 3"):
        Archive(archive.folder)


def test_a_damaged_file_is_named(archive):
    archive.append([click(1)], {})
    (path,) = (archive.folder / "clicks").iterdir()
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        archive.events(days=1)
