import pytest

from models.errors import InputError
from models.events.listings import Listings
from models.graph.securities import Security

SYMBOLS = "AAPL ALV ALV.DE BA BA.L ACN T T.TO VOD.L IMO BRK.B ABR-PD 0700.HK 000700.SZ 9988.HK 005930.KS "
SYMBOLS += "035720.KQ 7203.T 0050.TW 000001.SZ 000001.SH"
MASTER = [Security(symbol, symbol) for symbol in SYMBOLS.split()]
MASTER += [Security("NVDA", "Nvidia", isin="US67066G1040"), Security("KO", "Coke", cusip="191216100")]
MASTER += [Security("ROG", "Rogers", isin="US7751331015")]


@pytest.mark.parametrize(
    ("record", "symbol"),
    [
        (("700", "SEHK"), "0700.HK"),
        (("700", "SZSE"), "000700.SZ"),
        (("1810", "SEHK"), "1810.HK"),
        (("ALV", "IBIS"), "ALV.DE"),
        (("ALV", "FWB"), "ALV.DE"),  # Traded in Frankfurt, and listed by its Xetra symbol.
        (("ALV", "SMART"), "ALV"),
        (("ALV.DE", "NYSE"), "ALV.DE"),
        (("ALV", None, "DE0008404005"), "ALV.DE"),
        (("ALV", None, "US0528001094"), "ALV"),
        (("BA", None, "GB0002634946"), "BA.L"),
        (("SAP", None, "DE0007164600"), "SAP.DE"),
        (("ACN", None, "IE00B4BNMY34"), "ACN"),
        (("T", None, "CA87971M1032"), "T.TO"),
        (("ROG", None, "CH0012032048"), "ROG.SW"),
        (("ACN", None, "IE00B4BNMY34", "EUR"), "ACN.IR"),
        (("LIVN", None, "GB00BYMT0J19", "USD"), "LIVN"),
        (("700", None, "KYG875721634"), "0700.HK"),
        (("NVD", "XETRA", "US67066G1040"), "NVDA"),
        (("US67066G1040",), "NVDA"),
        (("67066G104",), "NVDA"),
        (("US1912161007",), "KO"),
        (("ALV",), "ALV"),
        (("VOD",), "VOD.L"),
        (("9988",), "9988.HK"),
        (("00700",), "0700.HK"),
        (("000700",), "000700.SZ"),
        (("000001",), "000001.SZ"),
        (("005930",), "005930.KS"),
        (("5930",), "005930.KS"),
        (("035720 KS Equity",), "035720.KQ"),
        (("7203",), "7203.T"),
        (("0050",), "0050.TW"),
        (("IMO.A",), "IMO"),
        (("BRK.A",), "BRK.A"),
        (("ABR$D",), "ABR-PD"),  # As a model stored it.
        (("ABR-D",), "ABR-PD"),
        (("NEWCO",), "NEWCO"),
    ],
    ids=str,
)
def test_the_record_and_the_master_tell_the_stock(record, symbol):
    assert Listings(MASTER).symbol(*record) == symbol


def test_a_code_of_two_markets_is_refused_unless_a_setting_tells():
    with pytest.raises(InputError, match=r"several markets.*\[events\] market"):
        Listings(MASTER).symbol("700")
    assert [Listings(MASTER).symbol(code, market="HK") for code in ("700", "AAPL", "600519")] == [
        "0700.HK",
        "AAPL",
        "600519.SH",
    ]


def test_a_master_of_one_market_tells_that_of_a_new_listing():
    assert (
        Listings([Security("035720.KQ", "Kakao"), Security("AAPL", "Apple")]).symbol("000660") == "000660.KS"
    )


def test_a_wires_bare_ticker_stays_american_beside_us_stocks():
    assert (Listings(MASTER).ticker("VOD"), Listings([Security("VOD.L", "")]).ticker("VOD")) == (
        "VOD",
        "VOD.L",
    )


def test_a_foreign_isin_is_not_taken_for_its_american_namesake():
    master = [Security("T", "AT&T", "AT&T Inc."), Security("ROG", "Rogers Corporation")]
    listings = Listings(
        [*master, Security("ACN", "Accenture plc"), Security("L", "Loews", cusip="540424108")]
    )
    assert listings.symbol("ROG", None, "CH0012032048") == "ROG.SW"
    assert listings.symbol("ACN", None, "IE00B4BNMY34") == "ACN"
    assert listings.symbol("L", None, "CA5394811015") == "L.TO"
    assert listings.symbol("T", None, "CA87971M1032", "CAD") == "T.TO"
    assert listings.symbol("T", None, "CA87971M1032", market="TO") == "T.TO"
    assert listings.symbol("T", None, "CA87971M1032", market="US") == "T"
    with pytest.raises(InputError, match="Canadian"):
        listings.symbol("T", None, "CA87971M1032")
