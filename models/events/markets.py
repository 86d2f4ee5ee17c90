"""The world's stock markets, and what vendors call them.

A market is known by the suffix of its symbols, as in 7203.T. US symbols are written without theirs.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

MAINLAND = ("SH", "SZ", "BJ")

_SIX_DIGITS = r"[0-9]{1,6}"  # Fewer where a spreadsheet dropped the zeros.
_LETTERS = r"(?=[0-9]*[A-Z])[A-Z0-9&]+(?:-[A-Z0-9]+)?"
_KOREAN = r"[0-9]{1,6}|[0-9]{4}[0-9A-Z]{2}"
_TAIWANESE = r"[0-9]{4,6}[A-Z]?"


class ListingMarket(NamedTuple):
    suffix: str
    country: str
    bloomberg: str  # Its exchange codes there, as in AAPL UW Equity.
    names: str  # Its MICs, and its names at brokers and data vendors.
    codes: str = _LETTERS  # A pattern for the codes that it gives its stocks.
    width: int = 0  # To which its numeric codes are padded with zeros.


# A country's main market comes first.
_TABLE = (
    ListingMarket(
        "US",
        "US",
        "US UW UN UQ UR UA UP UF UV UU",
        "XNAS XNYS XNGS XNMS XNCM XASE ARCX BATS IEXG OTCM OOTC PINX PINK NMS NGM NCM NYQ NSQ NAS NYS "
        "ISLAND NASDAQNMS NEWYORKSTOCKEXCHANGE UNITEDSTATES 美国",
        r"(?!US\.)[A-Z]{1,6}(?:\.(?:[A-JLMQ-Z]|PR[A-Z]?|W[SIT]|RT|UN))?",
    ),
    ListingMarket("CN", "CN", "CH", "CHINA A股 沪深", _SIX_DIGITS, 6),  # The code tells which exchange.
    ListingMarket("SH", "CN", "CG C1", "SEHKNTL SEHKSTAR XSSC 上海A股 沪股通", _SIX_DIGITS, 6),
    ListingMarket("SZ", "CN", "CS C2", "SEHKSZSE CHINEXT XSEC 深圳A股 深股通", _SIX_DIGITS, 6),
    ListingMarket("BJ", "CN", "", "BSE", _SIX_DIGITS, 6),
    ListingMarket("HK", "HK", "HK H1 H2", "港股通 沪港通 深港通", r"0?[0-9]{1,5}", 4),
    ListingMarket("T", "JP", "JP JT", "XTKS XJPX TSE TSEJ TYO JPX TOKYO 東証", r"[0-9][0-9A-Z]{3}"),
    ListingMarket("KS", "KR", "KS KP", "XKRX KRX KSE KOSPI", _KOREAN, 6),
    ListingMarket("KQ", "KR", "KQ", "XKOS KOSDAQ", _KOREAN, 6),
    ListingMarket("TW", "TW", "TT", "XTAI TWSE TPE", _TAIWANESE),
    ListingMarket("TWO", "TW", "", "ROCO TPEX", _TAIWANESE),
    ListingMarket("SI", "SG", "SP", "XSES SGX", r"[A-Z0-9]{3,4}"),
    ListingMarket("KL", "MY", "MK", "XKLS KLSE MYX", r"[0-9]{1,4}[A-Z]{0,2}", 4),
    ListingMarket("BK", "TH", "TB", "XBKK"),
    ListingMarket("JK", "ID", "IJ", "XIDX"),
    ListingMarket("NS", "IN", "IN IS", "XNSE NSE"),
    ListingMarket("BO", "IN", "IB", "XBOM BOM BSE", rf"{_LETTERS}|5[0-9]{{5}}"),
    ListingMarket("AX", "AU", "AU AT", "XASX ASX", r"[A-Z0-9]{3,6}"),
    ListingMarket("NZ", "NZ", "NZ", "XNZE NZX"),
    ListingMarket("TO", "CA", "CN CT", "XTSE TSX TSE TOR TRT TORONTO"),
    ListingMarket("V", "CA", "CV", "XTSX TSXV CVE VENTURE"),
    ListingMarket("MX", "MX", "MM MF", "XMEX BMV MEXI"),
    ListingMarket("SA", "BR", "BZ BS", "BVMF BMFBOVESPA BOVESPA B3"),
    ListingMarket("L", "GB", "LN", "XLON LSE LSEETF LON UK LONDON LONDONSTOCKEXCHANGE"),
    ListingMarket("IR", "IE", "ID", "XDUB XMSM ISED"),
    ListingMarket("DE", "DE", "GR GY TH", "XETR XETRA XET ETR IBIS IBIS2 GER XGAT TGATE TRADEGATE GETTEX"),
    ListingMarket("F", "DE", "GF", "XFRA FRA FWB FWB2 FRANKFURT"),
    ListingMarket("PA", "FR", "FP", "XPAR EPA SBF PARIS EURONEXTPARIS"),
    ListingMarket("AS", "NL", "NA", "XAMS AMS AEB AMSTERDAM EURONEXTAMSTERDAM"),
    ListingMarket("BR", "BE", "BB", "XBRU EBR ENEXTBE EURONEXTBRUSSELS"),
    ListingMarket("LS", "PT", "PL", "XLIS ELI BVL EURONEXTLISBON"),
    ListingMarket("MI", "IT", "IM", "XMIL MTAA BIT MIL BVME"),
    ListingMarket("MC", "ES", "SM SQ", "XMAD BME BM"),
    ListingMarket("SW", "CH", "SW SE VX", "XSWX XVTX SWX SIX EBS"),
    ListingMarket("VI", "AT", "AV", "XWBO VIE VSE"),
    ListingMarket("ST", "SE", "SS", "XSTO STO SFB OMXSTO"),
    ListingMarket("CO", "DK", "DC", "XCSE CPH OMXCOP"),
    ListingMarket("HE", "FI", "FH", "XHEL HEL HEX OMXHEX"),
    ListingMarket("OL", "NO", "NO", "XOSL OSL OSE"),
    ListingMarket("WA", "PL", "PW", "XWAR WSE GPW"),
    ListingMarket("PR", "CZ", "CP", "XPRA"),
    ListingMarket("IS", "TR", "TI", "XIST BIST"),
    ListingMarket("TA", "IL", "IT", "XTAE TASE TLV"),
    ListingMarket("SR", "SA", "AB", "XSAU TADAWUL", r"[0-9]{4}"),
    ListingMarket("JO", "ZA", "SJ", "XJSE JSE"),
)
MARKETS = {market.suffix: market for market in _TABLE}

# The names that stories use too. The linker looks for these in running text.
_EVERYDAY_NAMES = {
    "SH": "SH SS SSE SHA SHH SHSE XSHG CG SHANGHAI 上海 沪市 沪A 上交所 上海证券交易所",
    "SZ": "SZ SZSE SHE SHZ XSHE CS SHENZHEN 深圳 深市 深A 深交所 深圳证券交易所",
    "BJ": "BJ BJSE BJS BEIJING 北京 北交所 北京证券交易所",
    "CN": "CN CH",
    "HK": "HK HKEX HKG HKSE SEHK XHKG HONGKONG 香港 港股 港交所 香港联交所",
    "US": "US NASDAQ NASDAQGS NASDAQGM NASDAQCM NYSE AMEX ARCA NYSEARCA NYSEMKT NYSEAMERICAN BATS CBOE "
    "OTC OTCMKTS XNAS XNYS 纳斯达克 纽交所 美股",
}
MARKET_BY_EVERYDAY_NAME = {name: key for key, names in _EVERYDAY_NAMES.items() for name in names.split()}


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    """One name may mean several markets: TSE is Tokyo's and Toronto's."""
    markets = defaultdict(list)
    for suffix, names in pairs:
        for name in names.split():
            markets[name].append(suffix)
    return {name: tuple(suffixes) for name, suffixes in markets.items()}


BY_NAME = _index([*_EVERYDAY_NAMES.items(), *((market.suffix, market.names) for market in _TABLE)])
BY_BLOOMBERG_CODE = _index((market.suffix, market.bloomberg) for market in _TABLE)
BY_COUNTRY = _index((market.suffix, market.country) for market in _TABLE)


def fits(code: str, market: str) -> bool:
    """Whether the market could have given this code. One that the table lacks could have given any."""
    return market not in MARKETS or bool(re.fullmatch(MARKETS[market].codes, code))


def country_of(market: str) -> str:
    return MARKETS[market].country if market in MARKETS else market


def markets_of_exchange(exchange: str) -> tuple[str, ...]:
    """What a record's or a list's exchange may mean. A router such as SMART means none.

    One letter tells nothing: in the US symbol directories, P, V and T are American exchanges.
    """
    name = re.sub(r"[\W_]", "", exchange[:60]).upper()
    if len(name) == 2:
        # NA is also North America, BB a bulletin board and CN China.
        bloomberg = () if name in ("NA", "BB", "CN") else BY_BLOOMBERG_CODE.get(name, ())
        return BY_NAME.get(name, ()) + BY_COUNTRY.get(name, ()) + bloomberg
    is_american = name.startswith(("NYSE", "NASDAQGLOBAL", "NASDAQCAPITAL", "NEWYORK", "CBOEBZX"))
    return BY_NAME.get(name, ("US",) if is_american else ())
