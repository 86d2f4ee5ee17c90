import pytest

from models.errors import InputError
from models.graph.master import Fund, Master, Security, load_funds
from models.graph.settings import MasterSettings
from tickerfeed.checking import check_file
from tickerfeed.settings import Settings

LISTED = [
    Security("AAPL", "Apple"),
    Security("BRK.B", "Berkshire Hathaway"),
    Security("ROG", "Rogers Corporation"),
    Security("0700.HK", "Tencent"),
]
ISSUERS_FILE = """Acme World ETF
Fund Holdings as of,"Nov 18, 2025"

Ticker,Name,Asset Class,Weight (%),Exchange
AAPL,APPLE INC,Equity,60.00,NASDAQ
BRKB,BERKSHIRE HATHAWAY INC CLASS B,Equity,20.00,New York Stock Exchange Inc.
700,TENCENT HOLDINGS LTD,Equity,10.00,Hong Kong Exchanges And Clearing Ltd
ROG,ROCHE HOLDING PAR AG,Equity,9.00,SIX Swiss Exchange
AAPL,CASH COLLATERAL,Cash Collateral and Margins,1.00,-

Holdings are subject to change, and are not advice, an offer, or a promise, of any kind, at all.
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="funds.csv"):
        (tmp_path / name).write_text(text)
        return load_funds([tmp_path], LISTED, MasterSettings())

    return read


@pytest.mark.parametrize(
    "text",
    [
        "fund,symbol,weight\nXLK,BRK.B,0.005\nXLK,AAPL,0.13\n",
        "fund,symbol,weight\nXLK,AAPL,13\nXLK,BRK-B,0.5\nTotal,,13.5\n",
        "ETF;Ticker;Weight\nxlk;AAPL;13,0%\nxlk;BRK.B;0,5%\n",
        "date,fund,symbol,weight\n2024-02-01,XLK,AAPL,.13\n2024-02-01,XLK,BRK.B,.005\n2024-01-01,XLK,ROG,.2\n",
        "Ticker Symbol:,XLK\n\nName,Ticker,Weight\nAPPLE INC,AAPL,13\nBERKSHIRE,BRK.B,0.5\nUS DOLLAR,-,0.1\n",
    ],
)
def test_weights_are_shares_or_percentages(read, text):
    (fund,) = read(text)
    assert (fund.symbol, list(fund.weights.items())) == ("XLK", [("AAPL", 0.13), ("BRK.B", 0.005)])


@pytest.mark.parametrize("name", ["acwi.csv", "ACWI_holdings (1).csv", "holdings-daily-us-en-acwi.csv"])
def test_an_issuers_file_is_known_by_its_name(read, name):
    weights = {"AAPL": 0.6, "BRK.B": 0.2, "0700.HK": 0.1}
    assert read(ISSUERS_FILE, name) == [Fund("ACWI", "Acme World ETF", weights)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ISSUERS_FILE, "does not say which fund"),
        ("fund,symbol\nXLK,AAPL\n", "expected the header fund,symbol,weight"),
        ("fund,symbol,weight\nXLK,AAPL,much\n", "line 2: the weight 'much'"),
        ("fund,symbol,weight\nXLK,AAPL,1200000\n", "line 2: .*neither a share"),
        ("fund,symbol,weight\n,AAPL,0.1\n", "line 2: the fund is missing"),
        ("fund,symbol,weight\nXLK,AAPL,n/a\n", "line 2: the weight is missing"),
        ("fund,symbol,weight\nXLK,,0.1\n", "no holdings"),
        ("fund,symbol,weight\n", "no holdings"),
    ],
)
def test_a_bad_file_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_unlisted_fund_is_a_security_until_the_funds_are_replaced():
    master = Master(LISTED).with_funds([Fund("XLK", "", {"AAPL": 0.1}), Fund("0700.HK", "", {})])
    assert [each.symbol for each in master.securities[4:]] == ["XLK"]
    assert master.with_funds([]) == Master(LISTED)


def test_real_holdings(real_data):
    funds = {fund.symbol: fund for fund in load_funds([real_data / "funds"], LISTED, MasterSettings())}
    assert funds["IVV"].name == "iShares Core S&P 500 ETF" and funds["IVV"].weights["AAPL"] == 0.0702
    assert "BRK.B" in funds["IVV"].weights and 0.98 < sum(funds["SPY"].weights.values()) < 1.01


def test_check_tells_funds_and_prices_from_other_files(tmp_path):
    files = {"acwi.csv": ISSUERS_FILE, "a.csv": "fund,symbol,weight\nXLK,AAPL,13\n"}
    files["b.csv"] = "date,symbol,close\n2024-03-12,AAPL,173\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    reports = [check_file(tmp_path / name, Settings(), LISTED) for name in files]
    assert [report.kind for report in reports] == ["funds", "funds", "prices"]
    assert reports[0].counts == {"funds": 1, "holdings": 3} and reports[2].counts["to"] == "2024-03-12"
