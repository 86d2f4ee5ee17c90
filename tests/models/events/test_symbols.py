import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InputError
from models.events.symbols import canonical

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

SPELLINGS = {
    "600519.SH": "600519|600519.SH|SH600519|600519.ss|sh.600519|SSE:600519|600519.XSHG|600519 CH",
    "000001.SZ": "000001|1|sz000001|000001.XSHE|SZSE: 000001|1.SZ",
    "300750.SZ": "300750|SHE:300750|３００７５０",
    "000001.SH": "SH000001|000001.SS",  # The index, which only its exchange tells from Ping An Bank.
    "830799.BJ": "830799|BJ830799|830799.bj",
    "920002.BJ": "920002",
    "900901.SH": "900901",
    "0700.HK": "0700.HK|700.HK|00700.hk|HK00700|00700|0700|HKEX:700|700 HK Equity",
    "AAPL": "aapl|$AAPL|NASDAQ:AAPL|AAPL.O|AAPL.OQ|AAPL.US|AAPL US Equity|Nasdaq: AAPL| AAPL\xa0",
    "BRK.B": "BRK.B|brk-b|BRK/B|BRK B|BRKb.N|NYSE:BRK.B|BRK/B US Equity|$BRK.B",
    "BRK.A": "BRK-A|BRK.A",
    "NA": "NA|na",
    "SH": "SH|$sh|SH.US",
    "O": "O|O.N",
    "RY.TO": "ry.to",
    "7203.T": "7203.T",
    "005930.KS": "005930.KS",
    "ES_F": "$ES_F",
}


@pytest.mark.parametrize("symbol", SPELLINGS)
def test_every_spelling_is_one_symbol(symbol):
    assert {canonical(text) for text in SPELLINGS[symbol].split("|")} == {symbol}


@pytest.mark.parametrize("text", ["", " ", "$", "贵州茅台", "two words", "<b>", "A\x00", "X" * 41, "\ud800"])
def test_what_is_no_symbol_is_refused(text):
    with pytest.raises(InputError):
        canonical(text)


PIECES = ["SH", "hk", "US", "NYSE", "O", "N", "B", "b", "BRK", "0", "7", "600519", " Equity", *".:-/$ ^"]


@seeded
@given(st.text(max_size=45) | st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_any_text_is_refused_or_reaches_a_spelling_that_stays(text):
    try:
        symbol = canonical(text)
    except InputError:
        return
    assert symbol.isascii() and canonical(symbol) == symbol


@seeded
@given(st.integers(0, 999_999))
def test_a_bare_mainland_code_is_the_same_as_with_its_exchange(number):
    code = f"{number:06d}"
    exchange = canonical(code).removeprefix(f"{code}.")
    assert exchange in ("SH", "SZ", "BJ")
    assert canonical(f"{exchange}{code}") == canonical(f"{code}.{exchange.lower()}") == canonical(code)


def test_the_exchange_of_every_real_a_share_follows_from_its_code(real_data):
    lines = (real_data / "china" / "securities.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert [canonical(line[:6]) for line in lines] == [line[:9] for line in lines]
