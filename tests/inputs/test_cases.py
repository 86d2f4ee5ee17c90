"""Records in the shapes of vendors and brokers, each read with the settings beside it. Model-written."""

from pathlib import Path

import pytest

from models.errors import InputError
from models.events.files import read_folder
from models.events.listings import Listings
from models.events.times import rfc3339
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from models.users.controls import Controls
from tickerfeed.checking import check_file
from tickerfeed.settings import load_settings

CASES = Path(__file__).parent / "cases"
MASTER = read_master(CASES / "securities.csv", None, MasterSettings()).securities


def events_of(case, file="", master=MASTER):
    return read_folder(CASES / case / file, load_settings(CASES / case, {}).events, Listings(master))


def report_of(case, file, master=None):
    report = check_file(CASES / case / file, load_settings(CASES / case, {}), master)
    assert report.findings.errors == []
    return report


@pytest.mark.parametrize(
    ("case", "file", "count", "first", "last"),
    [
        ("akshare-split-time", "news.jsonl", 1, "2026-03-02T06:05:10.000Z", None),
        ("alphavantage-time", "news.jsonl", 1, "2026-03-02T14:30:00.000Z", None),
        ("debezium-micros", "trades.jsonl", 1, "2026-03-02T14:30:00.000Z", None),
        ("fix-time", "trades.jsonl", 1, "2026-03-02T14:30:00.123Z", None),
        ("integer-date", "trades.jsonl", 2, "2026-03-01T16:00:00.000Z", "2026-03-02T06:40:48.000Z"),
        ("t212-non-trade-rows", "trades.jsonl", 1, "2026-03-02T14:31:00.000Z", None),
    ],
)
def test_events_and_their_times(case, file, count, first, last):
    counts = report_of(case, file).counts
    assert (counts["events"], counts["from"], counts["to"]) == (count, first, last or first)


@pytest.mark.parametrize(
    ("case", "symbols"),
    [
        ("futu-us-prefix", ["AAPL", "F", "0700.HK", "600519.SH"]),
        ("t212-api-symbol", ["AAPL"]),
        ("ibkr-hk-code", ["0700.HK", "9988.HK"]),
        ("t212-foreign-ticker", ["ALV.DE"]),
    ],
)
def test_the_stocks_traded(case, symbols):
    for master in (MASTER, []):
        assert [trade.symbol for trade in events_of(case, master=master).trades] == symbols
    assert report_of(case, "trades.jsonl", MASTER).findings.warnings == []


@pytest.mark.parametrize(
    ("case", "file", "symbols"),
    [
        ("jpx-letter-code", "list.csv", ["9001.T", "900A.T"]),
        ("krx-six-digits", "list.csv", ["000100.KS", "098000.KS"]),
        ("otherlisted-preferred", "otherlisted.txt", ["EXA", "EXA.PRD", "EXB", "EXB.PR"]),
        ("sec-company-tickers", "company_tickers.json", ["EXA", "EXB"]),
    ],
)
def test_the_stocks_listed(case, file, symbols):
    report = report_of(case, file)
    assert (report.kind, report.counts["stocks"]) == ("master", len(symbols))
    master = read_master(CASES / case / file, None, load_settings(CASES / case, {}).master)
    assert [security.symbol for security in master.securities] == symbols


def test_a_deleted_story_is_retracted():
    assert Controls(events_of("benzinga-deleted").rules).retracted == {"501"}


def test_an_untitled_flash_is_titled_from_its_body():
    assert events_of("cls-untitled").news[0].title == "示例快讯3月2日电，宁德时代公告，拟回购股份"
    assert (
        events_of("cls-untitled", "null-title.jsonl").news[0].title == "示例快讯3月2日电，贵州茅台上调出厂价"
    )


def test_an_impression_is_no_click():
    assert [click.article_id for click in events_of("segment-mixed-events").clicks] == ["n1"]


def test_thousands_and_an_american_date():
    trades = [(trade.quantity, rfc3339(trade.at)[:10]) for trade in events_of("schwab-export").trades]
    assert trades == [(1200.5, "2026-03-02"), (10, "2026-03-23")]


def test_a_code_that_stays_ambiguous_is_refused(tmp_path):
    (tmp_path / "trades.jsonl").write_text('{"user_id": 1, "symbol": 700, "side": "buy", "at": 1}')
    with pytest.raises(InputError, match="line 1: symbol: the master has this code on several markets"):
        events_of(tmp_path)
