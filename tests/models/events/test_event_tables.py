import json
import os
from datetime import UTC, date, datetime, time

import openpyxl
import polars
import pytest

from models.errors import InputError
from models.events.decode import Decoder
from models.events.event_file import event_files
from models.events.files import read_folder
from models.events.settings import EventSettings
from models.events.times import rfc3339
from tickerfeed.checking import check_file
from tickerfeed.settings import Settings

MOMENT = datetime(2026, 3, 2, 14, 30, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(tmp_path / name, (MOMENT.timestamp(),) * 2)
        return read_folder(tmp_path / name, EventSettings(**options))

    return read


def trades(events):
    return [
        (each.user_id, each.side, each.symbol, each.quantity, rfc3339(each.at)[:16]) for each in events.trades
    ]


def accounts(events):
    return [
        (each.user_id, rfc3339(each.at)[:16], {held.symbol: held.quantity for held in each.positions})
        for each in events.positions
    ]


def test_every_format_gives_the_same_events(tmp_path):
    record = {"user_id": 7, "symbol": "AAPL", "side": "buy", "at": MOMENT, "quantity": 1.5, "id": 1}
    frame, book = polars.DataFrame([record]), openpyxl.Workbook()
    for row in (["Trades"], list(record), list((record | {"at": MOMENT.replace(tzinfo=None)}).values())):
        book.active.append(row)
    writers = {"jsonl": frame.write_ndjson, "json": frame.write_json, "CSV": frame.write_csv}
    writers |= {"parquet": frame.write_parquet, "xlsx": book.save}
    for suffix, write in writers.items():
        (tmp_path / suffix).mkdir()
        write(tmp_path / suffix / f"trades.{suffix}")
        events = read_folder(tmp_path / suffix, EventSettings())
        assert trades(events) == [("7", "buy", "AAPL", 1.5, "2026-03-02T14:30")], suffix


def test_nested_columns_in_parquet(tmp_path):
    story = {"id": "n", "published_at": MOMENT, "title": "T", "tickers": ["F", "700 HK"], "retracted": False}
    account = {"user_id": "u", "at": MOMENT, "positions": [{"symbol": "F", "quantity": 2}]}
    polars.DataFrame([story]).write_parquet(tmp_path / "news.parquet")
    polars.DataFrame([account, account | {"user_id": "v", "positions": []}]).write_parquet(
        tmp_path / "positions.parquet"
    )
    events = read_folder(tmp_path, EventSettings())
    assert events.news[0].tickers == ("F", "0700.HK")
    assert accounts(events) == [("u", "2026-03-02T14:30", {"F": "2"}), ("v", "2026-03-02T14:30", {})]


def test_a_date_and_a_time_in_cells_of_their_own(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["资金账号", "成交日期", "成交时间", "证券代码", "买卖标志", "成交数量", "交易市场"])
    book.active.append([1, date(2026, 3, 2), time(9, 31), 2, "证券买入", 100, "深圳A股"])
    book.active.append([1, 20260302, 93200, 700, "证券卖出", -100, "港股通"])
    book.save(tmp_path / "export.xlsx")
    assert trades(read_folder(tmp_path / "export.xlsx", EventSettings(time_zone="Asia/Shanghai"))) == [
        ("1", "buy", "000002.SZ", 100, "2026-03-02T01:31"),
        ("1", "sell", "0700.HK", 100, "2026-03-02T01:32"),
    ]


STATEMENT = """"Transactions for account ...123"
Date,Action,Symbol,Description,Quantity,Price
03/23/2026,Sell,BRK/B,BERKSHIRE,"1,200",$500.00
03/03/2026,Qualified Dividend,KO,COCA-COLA,,
03/02/2026,Buy,KO,COCA-COLA,10,$60.00
03/01/2026,Journal,,TRANSFER,,
Transactions Total,,,,,
"""


def test_a_statement_shows_its_own_order_of_dates(read, caplog):
    assert trades(read("History.csv", STATEMENT)) == [
        ("me", "buy", "KO", 10, "2026-03-02T00:00"),
        ("me", "sell", "BRK.B", 1200, "2026-03-23T00:00"),
    ]
    assert "no column names the user" in caplog.text


def test_signs_tell_the_side_and_a_heading_the_zone(read):
    text = "Account;Symbol;Time (ET);Qty\nu;F;2026-03-02 09:30;1.200\nu;F;2026-03-02 09:31;-0,5\n"
    assert trades(read("trades.csv", text)) == [
        ("u", "buy", "F", 1200, "2026-03-02T14:30"),
        ("u", "sell", "F", 0.5, "2026-03-02T14:31"),
    ]


def test_a_mapping_holds_where_the_header_has_its_names(read):
    paths = {
        "user_id": "Who",
        "symbol": "order.code",
        "side": "= N > '0' && 'buy' || 'sell'",
        "where": "= N != '0'",
    }
    text = "who,symbol,at,N\nu,F,2026-03-02,1\nu,KO,2026-03-02,0\n"
    assert trades(read("trades.csv", text, trades=paths)) == [("u", "buy", "F", None, "2026-03-02T00:00")]


def test_a_tables_records_pass_a_worker_whatever_its_mapping(tmp_path):
    (tmp_path / "news.csv").write_text("date,headline\n2026-03-02,Title\n")
    settings = EventSettings(news={"preset": "benzinga"})
    (file,) = event_files(tmp_path, settings)
    ((_, record),) = file
    assert Decoder(settings).of(file.kind)(record, "", 0)[0].title == "Title"


TITLED = """"Positions for account Individual ...123 as of 04:00 PM ET, 2026/02/27"

"Symbol","Description","Qty (Quantity)","Mkt Val (Market Value)",
"AAPL","APPLE INC","1,000","$200,000.00",
"XYZ 12/18/2026 100.00 C","CALL XYZ","-1","($500.00)",
"Cash & Cash Investments","--","--","$500.00",
"Account Total","","--","$200,000.00",
"""
BY_ACCOUNT = """Account Number,Account Name,Symbol,Quantity,Current Value
Z1,Individual,AAPL,10,$2000
Z1,Individual,SPAXX**,,$50
Z2,Roth,AAPL,1,$200
Z1,Individual,AAPL,5,$1000
Z1,Individual,Pending Activity,,$7

"Date downloaded 03/02/2026"
"""
BY_DAY = "ClientAccountID,ReportDate,Symbol,ListingExchange,Quantity,Side\nU1,20260226,700,SEHK,100,Long\n"
BY_DAY += "U1,20260227,CASH,NASDAQ,5,Short\n"
LOTS = "Symbol,Date,Shares\nF,2020-01-02,1\nKO,2021-01-04,2\nF,2022-01-03,3\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TITLED, [("me", "2026-02-27T21:00", {"AAPL": "1000", "XYZ261218C00100000": "-1"})]),
        (BY_ACCOUNT, [("Z1", "2026-03-02T14:30", {"AAPL": "15"}), ("Z2", "2026-03-02T14:30", {"AAPL": "1"})]),
        (
            BY_DAY,
            [("U1", "2026-02-26T23:59", {"0700.HK": "100"}), ("U1", "2026-02-27T23:59", {"CASH": "-5"})],
        ),
        (LOTS, [("me", "2026-03-02T14:30", {"F": "4", "KO": "2"})]),
        (
            "证券代码\t证券名称\t股票余额\n600519\t贵州茅台\t100\n".encode("gbk"),
            [("me", "2026-03-02T14:30", {"600519.SH": "100"})],
        ),
    ],
    ids=["titled", "by account", "by day", "lots", "gbk"],
)
def test_positions_as_brokers_export_them(read, text, expected):
    assert accounts(read("export.csv", text)) == expected


def test_one_owner_for_all_accounts(tmp_path):
    (tmp_path / "export.csv").write_text(BY_ACCOUNT)
    ((_, record),) = event_files(tmp_path / "export.csv", EventSettings(), "ann")[0]
    assert (json.loads(record)["user_id"], len(json.loads(record)["positions"])) == ("ann", 3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("positions.csv", "symbol,quantity\nF,1\nKO,many\n", "line 3: quantity: not a number"),
        ("positions.csv", "symbol,name,quantity\nF,Ford,1\nKO,Coke,\n", "line 3: quantity: not a number"),
        ("positions.csv", "symbol,quantity\nF,1\nKO,\n", "line 3: quantity: not a number"),
        ("positions.csv", "symbol;quantity\nF;1.200\n", "decimal_mark"),
        ("trades.csv", "symbol,side,at\nF,buy,03/02/2026\n", "line 2: at: .*date_order"),
        ("trades.csv", "symbol,quantity,at\nF,1,2026-03-02\n", "no column tells a purchase from a sale"),
        ("trades.csv", "symbol,side,at,at\nF,buy,2026-03-02,2026-03-01\n", "two columns are headed 'at'"),
        ("trades.csv", "a,b\n1,2\n", r"no header names .*\[events.trades\]"),
        ("clicks.csv", "user_id,article_id,at\n1.23E+17,n,2026-03-02\n", "line 2: user_id: a spreadsheet"),
        ("controls.csv", "action,symbol\nrestrict,\n", "line 2: symbol: missing"),
        ("news.csv", "date,title\n2026-03-02,삼성전자 실적".encode("cp949"), r"\[events\] encoding"),
        ("other.csv", "a,b\n1,2\n", "cannot tell which events"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, text)


def test_two_files_of_one_kind_are_refused(tmp_path):
    for name in ("trades.csv", "trades.xlsx"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="both hold trades"):
        read_folder(tmp_path, EventSettings())


def test_check_tells_an_export_from_a_list_with_shares(tmp_path):
    for name, kind in (("My Portfolio.csv", "positions"), ("index.csv", "master")):
        (tmp_path / name).write_text("Symbol,Name,Shares\nF,Ford,10\n")
        assert check_file(tmp_path / name, Settings(), None).kind == kind


@pytest.mark.parametrize("error", ["#N/A", "#REF!"])
def test_an_error_cell_is_no_blank_quantity(tmp_path, error):
    book = openpyxl.Workbook()
    book.active.append(["user_id", "symbol", "side", "at", "quantity"])
    book.active.append(["u", "AAPL", "sell", "2026-03-02T14:30:00Z", error])
    assert book.active["E2"].data_type == "e"
    book.save(tmp_path / "trades.xlsx")
    with pytest.raises(InputError, match="quantity: not a number"):
        read_folder(tmp_path / "trades.xlsx", EventSettings())
