import json
import subprocess

import openpyxl
import pytest

from tests.harness import TICKERFEED
from tickerfeed.checking import check_file
from tickerfeed.sample import RELATIONS, SECURITIES
from tickerfeed.settings import Settings

TRADE = {"user_id": "u1", "symbol": "aapl", "side": "buy", "at": 1, "id": 1}


@pytest.fixture
def check(tmp_path):
    def run(*arguments):
        command = [*TICKERFEED, "check", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def write(path, *records):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def test_a_sound_master(check):
    done = check(SECURITIES, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["kind"], report["errors"]) == (0, "master", [])
    assert report["stocks"] == len(SECURITIES.read_bytes().splitlines()) - 1


def test_every_bad_line_is_listed_and_the_rest_is_counted(check, tmp_path):
    (tmp_path / "list.csv").write_text("symbol,name\nAAPL,Apple\n,Tesla\nMSFT,\nKO,Coca-Cola\n")
    done = check("list.csv", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["stocks"]) == (2, 2)
    assert [error["line"] for error in report["errors"]] == [3, 4]
    assert "list.csv, line 3: the symbol is missing" in done.stderr


def test_events_are_checked_against_the_mapping_and_the_master(check, tmp_path):
    (tmp_path / "tickerfeed.toml").write_text('[events.sides]\nB = "buy"\n')
    records = TRADE, TRADE, TRADE | {"id": 2, "side": "B", "symbol": "ZZZZ"}, TRADE | {"at": "soon"}
    done = check(write(tmp_path / "export.txt", *records), "--securities", SECURITIES)
    words = " ".join(done.stdout.split())
    assert done.returncode == 2
    for expected in ("trades events 3", "duplicates 1", "error, line 4: at: not a time", "1 (ZZZZ)"):
        assert expected in words


@pytest.mark.parametrize(
    ("record", "topic"),
    [
        ({"id": 1, "published_at": 1, "title": "T"}, "news"),
        ({"user_id": 1, "article_id": 1, "at": 1}, "clicks"),
        ({"action": "erase", "user_id": 1}, "controls"),
    ],
)
def test_the_content_tells_the_topic(tmp_path, record, topic):
    report = check_file(write(tmp_path / "day.jsonl", record), Settings(), None)
    assert (report.kind, report.counts["events"]) == (topic, 1)


def test_relations_are_told_from_a_master():
    report = check_file(RELATIONS, Settings(), None)
    assert (report.kind, report.findings.errors) == ("relations", [])
    assert report.counts["relations"] == len(RELATIONS.read_bytes().splitlines()) - 1


def test_a_master_with_a_source_and_a_price_target_is_a_master(tmp_path):
    (tmp_path / "list.csv").write_text("symbol,name,source,target\nAAPL,Apple,Broker,250\n")
    assert check_file(tmp_path / "list.csv", Settings(), None).counts["stocks"] == 1


def test_a_workbook_with_both_lists_is_relations_only_when_a_master_is_given(tmp_path):
    book = openpyxl.Workbook()
    for row in (["symbol", "name"], ["AAPL", "Apple"]):
        book.active.append(row)
    book.create_sheet("links").append(["source", "relation", "target"])
    book.save(tmp_path / "book.xlsx")
    kinds = [check_file(tmp_path / "book.xlsx", Settings(), master).kind for master in (None, [])]
    assert kinds == ["master", "relations"]


def test_a_missing_file_is_one_line(check):
    done = check("nothing.csv")
    assert (done.returncode, done.stderr) == (2, "error: nothing.csv: no such file\n")
