import re

import openpyxl
import polars
import pytest
import xlwt

from models.errors import InputError
from models.graph.master import Relation, Security, read_master
from models.graph.settings import MasterSettings
from models.tables import reader

ROWS = [
    ["沪深A股一览"],
    [],
    ["序号", "证券代码", "证券简称", "所属行业"],
    [1, 2, "万  科Ａ", "K 房地产"],
    [2, 600519, "贵州茅台", "食品饮料--白酒Ⅱ"],
    ["合计", 2],
    ["数据来源：交易所"],
]
LISTED = [
    Security("000002.SZ", "万科A", industry=("房地产",)),
    Security("600519.SH", "贵州茅台", industry=("食品饮料", "白酒Ⅱ")),
]


@pytest.fixture
def read(tmp_path):
    def read(securities, relations=None, **options):
        for name, content in (("securities.csv", securities), ("relations.csv", relations or "")):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        relations_path = relations and tmp_path / "relations.csv"
        return read_master(tmp_path / "securities.csv", relations_path, MasterSettings(**options))

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return (tmp_path / "book.xlsx").read_bytes()

    return workbook


def symbols(master):
    return [security.symbol for security in master.securities]


def test_the_documented_form(read):
    text = (
        'symbol,name,company,aliases,industry,concepts\naapl,Apple,"Apple, Inc.",A;B,Tech > Phones; Media,X;Y'
    )
    expected = Security(
        "AAPL", "Apple", "Apple, Inc.", ("A", "B"), ("Tech", "Phones"), ("X", "Y"), (("Media",),)
    )
    assert read(text).securities == [expected]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", "\t", ";", "|"])
def test_text_with_a_title_footers_and_lost_zeros(read, encoding, separator):
    text = "\r\n".join(separator.join(map(str, row)) for row in ROWS)
    assert read(text.encode(encoding)).securities == LISTED


def test_xlsx(read, workbook):
    assert read(workbook(notes=[["Read me"]], list=ROWS)).securities == LISTED


def test_xls(read, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("list")
    for line, row in enumerate(ROWS):
        for column, cell in enumerate(row):
            sheet.write(line, column, cell)
    book.save(tmp_path / "book.xls")
    assert read((tmp_path / "book.xls").read_bytes()).securities == LISTED


def test_a_web_page_saved_as_a_spreadsheet(read):
    rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in ROWS)
    assert read(f"<table>{rows}</table>".encode("gbk")).securities == LISTED


def test_western_accents_are_not_taken_for_chinese(read):
    master = read("Ticker;Security\nEL;Estée Lauder\nNSRGY;Nestlé".encode("cp1252"))
    assert [security.name for security in master.securities] == ["Estée Lauder", "Nestlé"]


def test_tickers_that_look_like_something_else(read, workbook):
    rows = [["Ticker", "Company"], ["NA", "Nano Labs"], ["NAN", "Nuveen"], [True, "TrueCar"], ["END", "Endo"]]
    assert symbols(read(workbook(list=rows))) == ["NA", "NAN", "TRUE", "END"]


def test_codes_as_spreadsheets_protect_them(read):
    master = read('代码,名称\n="000001",平安银行\n\'000002,万科A\n600519.0,贵州茅台')
    assert symbols(master) == ["000001.SZ", "000002.SZ", "600519.SH"]


def test_quoted_cells_that_were_aligned_by_hand(read):
    assert symbols(read('"symbol" , "name"\n"KO"     , "Coca-Cola" \n')) == ["KO"]


def test_industry_columns_become_levels_from_broad_to_narrow(read):
    master = read("GICS Sub-Industry,Symbol,Security,GICS Sector\nChips,AMD,AMD,Tech\nN/A,X,X,Materials")
    assert [security.industry for security in master.securities] == [("Tech", "Chips"), ("Materials",)]


def test_rows_of_one_symbol_are_merged(read):
    master = read("代码,名称,概念\n600519,贵州茅台,白酒、消费\nSH600519,G茅台,MSCI")
    assert master.securities == [
        Security("600519.SH", "贵州茅台", "", ("G茅台",), (), ("白酒", "消费", "MSCI"))
    ]


def test_an_exchange_column_or_kept_zeros_tell_the_market(read):
    assert symbols(read("code,name,exchange\n700,Tencent,HKEX\n700,Moulding,SZSE")) == [
        "0700.HK",
        "000700.SZ",
    ]
    assert symbols(read("code,name\n0700,Tencent\n1810,Xiaomi")) == ["0700.HK", "1810.HK"]


def test_an_exchange_or_isin_tells_the_market_of_any_code(read):
    master = read(
        "code,name,exchange,ISIN,CUSIP\nALV,Autoliv,NYSE,,52800109\nALV,Allianz,XETRA,DE0008404005,\n"
        "005930,Samsung,,KR7005930003,\n700,Tencent,,KYG875721634,\nEXA,Example,P,,"
    )
    assert symbols(master) == ["ALV", "ALV.DE", "005930.KS", "0700.HK", "EXA"]
    assert (master.securities[0].cusip, master.securities[1].isin) == ("052800109", "DE0008404005")


@pytest.mark.parametrize(
    ("market", "codes", "expected"),
    [
        ("KS", "000100 5930 0088M0", "000100.KS 005930.KS 0088M0.KS"),
        ("T", "9001 900A AAPL", "9001.T 900A.T AAPL"),
        ("L", "VOD BT.A RY.TO", "VOD.L BT-A.L RY.TO"),
        ("HK", "700 600519 AAPL", "0700.HK 600519.SH AAPL"),
    ],
)
def test_the_market_setting_holds_for_every_code_that_it_could_have_given(read, market, codes, expected):
    text = "code,name\n" + "".join(f"{code},Name {code}\n" for code in codes.split())
    assert symbols(read(text, market=market)) == expected.split()


@pytest.mark.parametrize(
    "content",
    [
        '{"0": {"cik_str": 1, "ticker": "BRK-B", "title": "Berkshire"}}',
        '{"fields": ["cik", "name", "ticker", "exchange"], "data": [[1, "Berkshire", "BRK-B", null]]}',
        '{"count": 1, "results": [{"ticker": "BRK.B", "name": "Berkshire"}]}',
    ],
)
def test_lists_in_json(read, content):
    assert read(content).securities == [Security("BRK.B", "Berkshire")]


def test_parquet(read, tmp_path):
    columns = {"symbol": ["AAPL", "KO"], "name": ["Apple", "Coke"], "concepts": [["A", "B"], None]}
    polars.DataFrame(columns).write_parquet(tmp_path / "list.parquet")
    securities = read((tmp_path / "list.parquet").read_bytes()).securities
    assert securities == [Security("AAPL", "Apple", concepts=("A", "B")), Security("KO", "Coke")]


@pytest.mark.parametrize(
    "text",
    [
        "代码\t\t名称\t\t涨幅\t\nSH600519\t贵州茅台\t--\t\nSZ000002\t万科A\t\t--\t\n",
        "代码\t名称\t涨幅\nSH600519\t\t贵州茅台\t\t--\nSZ000002\t\t万科A\t\t--\n",
        "\t代码\t名称\t涨幅\t行业\n1\tSH600519\t贵州茅台\t1\t--\n2\tSZ000002\t万科A\t2\t--\n",  # Not padded.
    ],
)
def test_a_terminal_export_padded_with_tabs(read, text):
    assert [each.name for each in read(text.encode("gbk")).securities] == ["贵州茅台", "万科A"]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("삼성전자,현대차,카카오", "cp949"),
        ("예시제약", "cp949"),
        ("기아", "cp949"),
        ("ČEZ,Komerční banka", "cp1250"),
        ("Léčiva", "cp1250"),
        ("Газпром,Лукойл", "cp1251"),
    ],
)
def test_names_in_other_code_pages_are_never_garbled(read, names, encoding):
    text = "symbol,name\n" + "".join(f"{'ABC'[i]},{name}\n" for i, name in enumerate(names.split(",")))
    with pytest.raises(InputError, match=r"\[master\] encoding"):
        read(text.encode(encoding))
    assert [each.name for each in read(text.encode(encoding), encoding=encoding).securities] == names.split(
        ","
    )


BIG5 = "代號,名稱\n0700,騰訊控股\n0005,匯豐控股\n0388,香港交易所".encode("big5")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("代码,名称\n700,腾讯控股\n9988,阿里巴巴", {"market": "HK"}, ["0700.HK", "9988.HK"]),
        ("code,name\n005930,삼성전자", {"market": "KS"}, ["005930.KS"]),
        ("code,name\n2,Vanke", {"market": "CN"}, ["000002.SZ"]),
        ("Id,Label\nAAPL,Apple", {"columns": {"symbol": "id", "name": "Label"}}, ["AAPL"]),
        ("symbol,ticker,name\nX1,AAPL,Apple", {"columns": {"symbol": "ticker"}}, ["AAPL"]),
        (BIG5, {"encoding": "big5"}, ["0700.HK", "0005.HK", "0388.HK"]),
        ("code,name\n2330.TW,台積電".encode("big5"), {"encoding": "big5"}, ["2330.TW"]),
        ("code,name\n7974.T,キヤノン".encode("cp932"), {"encoding": "cp932"}, ["7974.T"]),
    ],
)
def test_an_ambiguous_file_names_the_setting_that_settles_it(read, content, options, expected):
    with pytest.raises(InputError, match=rf"\[master\] {next(iter(options))}"):
        read(content)
    assert symbols(read(content, **options)) == expected


def test_two_sheets_with_lists_need_the_setting(read, workbook):
    book = workbook(china=ROWS, us=[["symbol", "name"], ["AAPL", "Apple"]])
    with pytest.raises(InputError, match=r"'china', 'us'.*\[master\] sheet"):
        read(book)
    assert symbols(read(book, sheet="us")) == ["AAPL"]
    with pytest.raises(InputError, match="sheet is 'uk'"):
        read(book, sheet="uk")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("symbol,name\n", "no securities"),
        ("symbol,name\nAAPL,Apple\n,Tesla", "line 3: the symbol is missing"),
        ("symbol,name\nAAPL,Apple\nMSFT,", "line 3: MSFT has no name"),
        ("symbol,name\n苹果,Apple", "line 2: '苹果': not a symbol"),
        ("symbol,name\nAAPL,Apple, Inc.", "line 2: more cells than the header"),
        ('symbol,name\nAAPL,"Apple\nMSFT,Microsoft', "line 2 has a stray quote"),
        ("symbol,name,symbol\nAAPL,Apple,MSFT", "either could be the symbol"),
        ("symbol,name\n600519,贵州茅台酒股份有限公司\n".encode() + b"1,\xff", "line 3 is not utf-8"),
        (b"PK\x03\x04 cut short", "not a workbook"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=rf"securities\.csv.*{re.escape(message)}"):
        read(content)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILE_BYTES", 20)
    with pytest.raises(InputError, match="over the limit"):
        read("symbol,name\nAAPL,Apple\n")


MASTER = "symbol,name,industry\nAAPL,Apple,Phones\n600519,贵州茅台,白酒\n"


def test_relations_name_entities_by_id_symbol_or_name(read, caplog):
    relations = """source;relation;target;weight
stock:aapl;supplies;SH600519;1,5
Some Fund;holds;Apple;35%
白酒;supplies;industry:Phones;
stock:MSFT;supplies;AAPL;1
AAPL;holds;Apple;1
Total;;;5
"""
    assert read(MASTER, relations).relations == [
        Relation("stock:AAPL", "supplies", "stock:600519.SH", 1.5),
        Relation("company:Some Fund", "holds", "stock:AAPL", 0.35),
        Relation("industry:白酒", "supplies", "industry:Phones", 1.0),
    ]
    assert "line 5: skipped, as MSFT is not in the master" in caplog.text


def test_a_name_is_the_same_however_its_accent_was_saved(read):
    master = read("symbol,name\nNSRGY,Nestl\u00e9", "source,relation,target\nSome Fund,holds,Nestle\u0301")
    assert master.relations == [Relation("company:Some Fund", "holds", "stock:NSRGY")]


@pytest.mark.parametrize(
    ("other", "weight"), [("0,125", 1.25), ("2,5", 1.25), ("2.5", 1250), ("12,000", 1250)]
)
def test_the_other_weights_tell_a_decimal_comma_from_thousands(read, other, weight):
    master = read(
        MASTER, f"source;relation;target;weight\nA Fund;holds;AAPL;1,250\nB Fund;holds;AAPL;{other}"
    )
    assert master.relations[0].weight == weight


@pytest.mark.parametrize(
    "row", ["AAPL,holds,600519,-1", "AAPL,holds,600519,inf", "AAPL,holds,600519,x", "AAPL,holds"]
)
def test_a_bad_relation_is_refused_with_its_line(read, row):
    with pytest.raises(InputError, match=r"relations\.csv, line 2"):
        read(MASTER, f"source,relation,target,weight\n{row}")


@pytest.mark.parametrize(
    ("name", "stocks", "symbol", "called"),
    [
        ("exports/shenzhen.xlsx", 2875, "000002.SZ", "万科A"),
        ("exports/tushare-gbk.csv", 4139, "000001.SZ", "平安银行"),
        ("exports/sp500.csv", 503, "BRK.B", "Berkshire Hathaway"),
        ("china/securities.csv", 5426, "000004.SZ", "*ST国华"),
    ],
)
def test_real_exports(real_data, name, stocks, symbol, called):
    listed = {each.symbol: each for each in read_master(real_data / name, None, MasterSettings()).securities}
    assert (len(listed), listed[symbol].name) == (stocks, called)
    assert listed[symbol].industry
