from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InputError
from models.events.options import option_of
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
    "MSFT": "MSFT UW Equity|MSFT UQ|MSFT Equity|MSFT:US|US.MSFT|MSFT.XNAS|MSFT:xnas|XNAS:MSFT|MSFT_US_EQ|"
    "MSFT-US|MSFT:NASDAQ|$MSFT$",
    "BF.B": "US.BF.B|BF_B_US_EQ|BF/B UN Equity|BF/B:US|BF.B.XNYS",
    "F": "US.F|F UN|F:US",
    "SPY": "SPY.P|SPY UP Equity|SPY.ARCX|NYSE Arca: SPY",
    "ASX": "ASX:US|NYSE:ASX",
    "BB": "NYSE:BB|BB:US",
    "601318.SH": "601318 C1|601318 CG Equity|601318:CH|601318 SS",
    "002594.SZ": "002594 C2 Equity|002594 CS",
    "9988.HK": "HK.09988|9988:HK|9988.XHKG|9988-HK|9988 H1 Equity",
    "ALV.DE": "ALV GY Equity|ALV:GR|ALV.XETR|ETR:ALV|ALVd_EQ|ALV.XETRA",
    "BT-A.L": "BT/A LN Equity|BT.A.L|LON:BT.A|BT-A.XLON",
    "RR.L": "RR.|RR/ LN|RR..L|RRl_EQ",
    "TD.TO": "TD CN Equity|TSE:TD|TSX:TD|TD_CA_EQ",
    "6758.T": "6758 JT Equity|TSE:6758|JP.6758|6758:JP|6758.XTKS",
    "130A.T": "130A JP|130a.t",
    "000660.KS": "000660 KS Equity|KRX:000660|660.KS",
    "ERIC-B.ST": "ERIC-B.ST|ERIC B SS Equity",
    "ABR.PRD": "ABR$D|ABRpD|ABR-PD|ABR^D|ABR PRD|ABR PR D|ABR.PR.D|ABR/PD|ABR_pd.N|NYSE:ABR/PD",
    "ABR.PR": "ABR$|ABRp",
    "BP": "Bp",
    "MC.PA": "MC.PA|MC FP",
    "FOREX:USD": "FOREX:USD",
    "AAPL260320C00152500": "AAPL  260320C00152500|O:AAPL260320C00152500|-AAPL260320C152.5|.aapl260320c152.5|"
    "US.AAPL260320C152500|AAPL 03/20/2026 152.50 C",
    "AAPL1260320P00005000": "AAPL1 260320P00005000",
}


@pytest.mark.parametrize("symbol", SPELLINGS)
def test_every_spelling_is_one_symbol(symbol):
    assert {canonical(text) for text in SPELLINGS[symbol].split("|")} == {symbol}


@pytest.mark.parametrize("text", ["", " ", "$", "贵州茅台", "two words", "<b>", "A\x00", "X" * 41, "\ud800"])
def test_what_is_no_symbol_is_refused(text):
    with pytest.raises(InputError):
        canonical(text)


def test_an_option_tells_its_underlying_and_expiry():
    assert option_of(canonical("AAPL1 260320P00005000")) == ("AAPL", date(2026, 3, 20))
    assert option_of("AAPL") is option_of("AAPL260231C00150000") is None


PIECES = ["SH", "hk", "US", "NYSE", "O", "N", "B", "b", "BRK", "0", "7", "600519", " Equity", *".:-/$ ^"]
PIECES += ["P", "p", "PR", "L", "LN", "_EQ", "_", "T", "260320C150"]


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
