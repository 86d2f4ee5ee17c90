import json

import pytest

from models.errors import InputError
from models.events.files import Events, read_folder
from models.events.json_files import read_lines
from models.events.records import MAX_RECORD_BYTES
from models.events.settings import EventSettings
from models.users.controls import Controls


def read(folder, **topics):
    for topic, records in topics.items():
        (folder / f"{topic}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return read_folder(folder, EventSettings())


def test_any_file_may_be_absent_but_not_the_folder(tmp_path):
    assert read(tmp_path) == Events()
    with pytest.raises(InputError, match="not a folder"):
        read(tmp_path / "missing")


def test_a_folder_whose_files_are_misnamed_is_warned_of(tmp_path, caplog):
    read(tmp_path, click=[{"user_id": "u", "article_id": "n", "at": 2}])
    assert "has no events: only controls.jsonl, news.jsonl" in caplog.text


def test_events_are_in_time_order_and_count_once(tmp_path):
    click = {"user_id": "u", "article_id": "n", "at": 2}
    clicks = [click | {"id": 1, "at": 3}, click | {"id": "1"}, click | {"id": 1, "user_id": "v", "at": 1}]
    events = read(tmp_path, clicks=[*clicks, click, click])
    assert [(each.user_id, each.at) for each in events.clicks] == [("v", 1), ("u", 2), ("u", 2), ("u", 3)]


@pytest.mark.parametrize(
    ("updates", "winner"), [([None, None], 1), ([None, 20], 1), ([20, None], 1), ([30, 20], 0), ([20, 20], 1)]
)
def test_the_later_version_of_a_story_wins(tmp_path, updates, winner):
    news = [{"id": 1, "published_at": 10, "title": str(i), "updated_at": at} for i, at in enumerate(updates)]
    assert [story.title for story in read(tmp_path, news=news).news] == [str(winner)]
    assert read_folder(tmp_path, EventSettings(), corrected=False).news[0].title == str(1 - winner)


def test_retractions_and_controls_become_rules_in_the_order_of_their_lines(tmp_path):
    actions = [("restrict", "aapl"), ("restrict", "tsla"), ("unrestrict", "$TSLA")]
    controls = [{"action": action, "symbol": symbol} for action, symbol in actions]
    in_force = Controls(read(tmp_path, news=[{"id": 1, "retracted": True}], controls=controls).rules)
    assert (in_force.retracted, in_force.restricted) == ({"1"}, {"AAPL"})


def test_an_error_names_file_and_line(tmp_path):
    (tmp_path / "news.jsonl").write_bytes(b'\n\n{"id":1,"published_at":1,"title":"\xb0\xa1"}\n')
    with pytest.raises(InputError, match=r"news\.jsonl, line 3: .*UTF-8"):
        read(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_as_any_system_saves_them(tmp_path, encoding, newline):
    record = '{"title":"茅台\u2028"}'
    path = tmp_path / "news.jsonl"
    path.write_bytes(newline.join([record, " ", record]).encode(encoding))
    assert list(read_lines(path)) == [(1, record.encode()), (3, record.encode())]


@pytest.mark.parametrize("excess", [0, 1, MAX_RECORD_BYTES * 3])
def test_a_line_past_the_limit_is_cut_but_stays_too_long(tmp_path, excess):
    path = tmp_path / "news.jsonl"
    path.write_text("x" * (MAX_RECORD_BYTES + excess) + "\n{}\n")
    lengths = [(number, len(record)) for number, record in read_lines(path)]
    assert lengths == [(1, MAX_RECORD_BYTES + bool(excess)), (2, 2)]


def test_real_logs_lose_nothing(real_data):
    events = read_folder(real_data / "stocknet", EventSettings())
    assert (len(events.news), len(events.trades), len(events.clicks)) == (53_069, 114_494, 12_368)
