"""The headings that exchanges, vendors and people give the columns of their lists."""

from collections.abc import Sequence

from models.errors import InputError
from models.tables.headings import Columns, Vocabulary, plain

# Best first. Industries go from broad to narrow, as every column found becomes a level.
SECURITY_HEADINGS: Vocabulary = {
    "symbol": """tscode windcode wind代码 thscode symbol ticker tickersymbol stocksymbol tradingsymbol
        stockticker actsymbol nasdaqsymbol 证券代码 股票代码 a股代码 股份代号 股份代號 證券代碼 股票代碼
        股票代號 交易代码 成分券代码 品种代码 stockcode securitycode seccode secucode ric 代码 代碼 代號
        公司代码 code""",
    "name": """name 证券简称 股票简称 a股简称 简称 证券名称 股票名称 股份名称 股份名稱 證券簡稱 證券名稱
        股票名稱 成分券名称 品种名称 公司简称 中文简称 名称 名稱 簡稱 shortname security securityname
        stockname secname secuabbr codename displayname nameofsecurities title""",
    "company": """company 公司全称 公司中文名称 公司名称 公司名稱 企业名称 全称 公司 companyname fullname
        longname legalname issuer issuername nameofcompany""",
    "aliases": """aliases alias 别名 曾用名 曾用简称 证券曾用名 扩位证券简称 formernames formername
        othernames 英文名称 英文简称 公司英文全称 英文全称 englishname enname""",
    "industry": """sector gicssector 行业门类 一级行业 申万一级行业 中信一级行业 industrygroup
        gicsindustrygroup 行业大类 industry industries industryname gicsindustry 所属行业 行业 行业名称
        行业分类 行業 所屬行業 申万行业 所属申万行业 所属同花顺行业 证监会行业 所属证监会行业 二级行业
        申万二级行业 中信二级行业 subsector subindustry gicssubindustry 三级行业 申万三级行业 中信三级行业
        细分行业""",
    "concepts": "concepts concept themes theme tags 概念 所属概念 概念板块 概念名称 题材 概念题材",
    "exchange": """exchange listingexchange primaryexchange mic 交易所 上市交易所 上市地点 交易市场 market
        市场""",
    "isin": "isin isincode isinnumber isin代码",
    "cusip": "cusip cusipnumber",
}
RELATION_HEADINGS: Vocabulary = {
    "source": "source from head subject 起点 源 主体 头实体",
    "relation": "relation relationship type predicate 关系 关系类型",
    "target": "target to tail object 终点 目标 客体 尾实体",
    "weight": "weight strength 权重",
}
_DATE = (
    "date tradedate tradingdate pricedate asofdate asof day datetime timestamp time 日期 交易日期 交易日 时间"
)
PRICE_HEADINGS: Vocabulary = {
    "date": _DATE,
    "symbol": SECURITY_HEADINGS["symbol"],
    "close": "close closeprice closingprice closelast last lastprice pxlast price 收盘价 收盘 收盤價 收市价",
    "adjusted": "adjclose adjustedclose closeadj adjcloseprice 前复权收盘价 后复权收盘价 复权收盘价",
}
FUND_HEADINGS: Vocabulary = {
    "fund": "fundticker fundsymbol fundcode etfticker etfsymbol fund etf 基金代码 基金 etf代码",
    "fund_name": "fundname etfname 基金简称 基金名称",
    "symbol": f"holdingticker holdingsymbol {SECURITY_HEADINGS['symbol']} holding constituent stock",
    "weight": """weight weighting weights percentweight weightpct ofnetassets percentofnetassets offund
        offunds percentoffund ofassets percentofassets ofportfolio portfolioweight allocation percent 权重
        占净值比例 占净值比 占基金净值比例 占基金资产净值比例 持仓占比 占比""",
    "name": f"{SECURITY_HEADINGS['name']} holdingname holdings description company companyname",
    "isin": SECURITY_HEADINGS["isin"],
    "asset_class": "assetclass securitytype assettype 资产类别",
    "exchange": SECURITY_HEADINGS["exchange"],
    "date": f"{_DATE} 报告期 截止日期",
}
_VAGUE = ("code", "ric", "公司代码")  # Beside a better heading, these are something else.
_SEVERAL = ("aliases", "industry", "concepts")


def best_columns(columns: Columns, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Columns:
    """Keeps one position for each column that holds one value. Two with an equal claim must agree."""
    for column, (best, *others) in columns.items():
        for other in others if column not in _SEVERAL else ():
            pairs = [(row[best], row[other]) for row in rows if len(row) > max(best, other)]
            if _are_rivals(column, plain(header[best]), plain(header[other]), pairs):
                raise InputError(
                    f"{header[best]!r} (column {best + 1}) and {header[other]!r} (column {other + 1}) "
                    f"differ, and either could be the {column}; choose in [master] columns.{column}"
                )
    return {column: found if column in _SEVERAL else found[:1] for column, found in columns.items()}


def _are_rivals(column: str, heading: str, other: str, pairs: Sequence[tuple[str, str]]) -> bool:
    if heading == other:
        return any(a != b for a, b in pairs)
    if column != "symbol" or other in _VAGUE:
        return False
    # Lists often give a symbol twice, as in 000001.SZ and 1.
    differing = sum(plain(b).lstrip("0") not in plain(a) and plain(a) not in plain(b) for a, b in pairs)
    return differing > len(pairs) / 2
