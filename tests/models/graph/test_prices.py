import numpy as np
import pytest

from models.errors import InputError
from models.graph.master import Security, load_prices
from models.graph.prices import Prices
from models.graph.settings import MasterSettings

LISTED = [Security("AAPL", "Apple"), Security("BRK.B", "Berkshire"), Security("0700.HK", "Tencent")]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "prices.csv").write_text(text)
        return load_prices(tmp_path / "prices.csv", LISTED, MasterSettings())

    return read


def of_closes(*closes):
    days = np.datetime64("2024-01-01") + np.arange(len(closes))
    return Prices.from_closes(days, ["AAPL"], np.array(closes, np.float32)[:, None])


@pytest.mark.parametrize(
    "text",
    [
        "date,symbol,close\n2024-03-12,AAPL,1000\n2024-03-13,AAPL,1100\n",
        'Closes\n\nTicker,Date,Open,Close\naapl,3/13/2024,1,"$1,100.00"\n'
        'aapl,3/12/2024,1,"$1,000.00"\nSource: us\n',
        "Date;Symbol;Close\n12.03.2024;AAPL;1.000,00\n13.03.2024;AAPL;1.100,00\n13.03.2024;AAPL;1.100,00\n",
        "ts_code,trade_date,close\nAAPL.O,20240312,1000\nAAPL.O,20240313,1100\nAAPL.O,20240314,\n",
        "日期,代码,收盘价\n2024年3月12日,AAPL,1000\n2024-03-13 00:00:00+08:00,AAPL,1100\n",
        "date,symbol,close\n45363,AAPL,1000\n13-Mar-24,AAPL,1100\n",
        "Date,Symbol,Close,Adj Close\n2024-03-12,AAPL,4000,500\n2024-03-13,AAPL,1100,550\n",
    ],
)
def test_closes_as_people_save_them(read, text):
    prices = read(text)
    assert prices.symbols == ["AAPL"] and list(map(str, prices.days)) == ["2024-03-12", "2024-03-13"]
    assert np.isnan(prices.returns[0, 0]) and prices.returns[1, 0] == pytest.approx(np.log(1.1))
    assert prices.last_closes.tolist() == [1100]


def test_symbols_are_spelled_as_in_the_master(read):
    prices = read("date,symbol,close\n2024-03-12,BRKB,1\n2024-03-12,700,2\n2024-03-12,SPY,3\n")
    assert prices.symbols == ["0700.HK", "BRK.B", "SPY"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("01/02/2024,AAPL,1\n", "line 2: .*either way round"),
        ("2024-03-12,AAPL,1\nsoon,AAPL,1\n", "line 3: the date 'soon'"),
        ("2024-03-12,AAPL,dear\n", "line 2: the close 'dear' is not a number"),
        ("2024-03-12,AAPL,-1\n", "line 2: .* not a price"),
        ("2024-03-12,AAPL,1,100\n", "line 2: more cells"),
        ("2024-03-12,AAPL,1\n2024-03-12,AAPL,2\n", "line 2: AAPL has another close"),
        ("", "no closes"),
    ],
)
def test_a_bad_row_is_named(read, rows, message):
    with pytest.raises(InputError, match=message):
        read("date,symbol,close\n" + rows)


@pytest.mark.parametrize("after", [50.5, 66, 25, 10.1, 199, 1000])
def test_a_split_is_no_return(after):
    assert np.isnan(of_closes(100, after).returns[1, 0])


def test_a_return_spans_a_holiday_but_not_a_suspension():
    prices = of_closes(100, np.nan, 80, *[np.nan] * 5, 90, 99, np.nan)
    known = np.flatnonzero(~np.isnan(prices.returns[:, 0]))
    assert known.tolist() == [2, 9] and np.exp(prices.returns[known, 0]) == pytest.approx([0.8, 1.1])
    assert prices.last_closes.tolist() == [99]
