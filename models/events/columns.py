"""The headings that brokers and vendors give the columns of their exports, best first."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from models.errors import InputError
from models.events.conventions import MARKET_KEYS
from models.events.expressions import is_expression, keys_read
from models.events.kinds import EventKind
from models.events.settings import EventSettings
from models.tables.headings import Columns, Vocabulary, find_columns, plain
from models.tables.reader import IsHeader, NoHeader, Table, read_table

_USER = """userid user customerid clientid clientaccountid accountid accountnumber accountno acctno accid
    account acct customer client username uid
    用户id 用户 客户号 客户编号 客户代码 资金账号 资金帐号 账号 账户"""
_SYMBOL = """symbol ticker tickersymbol stocksymbol tradingsymbol symbolisin instrument financialinstrument
    证券代码 股票代码 代码 股票代號 stockcode securitycode code stock isin cusip"""
_VALUE = "value marketvalue mktval currentvalue positionvalue 市值 参考市值 最新市值 股票市值"
END_OF_DAY = "asof asofdate reportdate statementdate positiondate snapshotdate 持仓日期"

HEADINGS: Mapping[str, Vocabulary] = {
    "news": {
        "id": "id articleid storyid newsid guid uuid",
        "published_at": """publishedat published publishedutc timepublished pubdate publishdate publishtime
            createdat created datetime timestamp date time 发布日期 发布时间 日期 时间""",
        "title": "title headline 标题 新闻标题",
        "body": "body content text summary description 内容 正文 新闻内容 摘要",
        "tickers": "tickers symbols ticker symbol stocks 股票代码 相关股票",
        "url": "url link articleurl 链接 新闻链接",
        "source": "source publisher 来源 文章来源",
        "updated_at": "updatedat updated 更新时间",
    },
    "trades": {
        "user_id": _USER,
        "symbol": _SYMBOL,
        "side": """side buysell action transactiontype transcode tradetype direction 买卖标志 买卖方向 操作
            业务名称 方向 activity type""",
        "at": """at executedat filledat executiontime transacttime datetime timestamp tradedate tradetime
            transactiondate activitydate rundate date time 成交日期 发生日期 交易日期 成交时间 日期 时间""",
        "quantity": """filledqty filledquantity executedquantity quantity qty shares noofshares numberofshares
            units 成交数量 发生数量 数量""",
        "id": "id execid executionid fillid tradeid transactionid dealid 成交编号",
        "price": "fillprice tradeprice tprice price priceshare 成交价格 成交均价",
        **MARKET_KEYS,
    },
    "positions": {
        "user_id": _USER,
        "at": f"at timestamp {END_OF_DAY} date 日期",
        "symbol": _SYMBOL,
        "quantity": """quantity qty shares position noofshares numberofshares sharesheld units 证券数量
            股票余额 股份余额 持仓数量 持股数量 当前持仓 持仓 数量""",
        "value": _VALUE,
        "direction": "longshort side direction",
        **MARKET_KEYS,
    },
    "clicks": {
        "user_id": _USER,
        "article_id": "articleid storyid newsid itemid article 文章id 新闻id",
        "at": "at clickedat timestamp datetime date time 日期 时间",
        "id": "id clickid messageid eventid",
    },
    "impressions": {
        "user_id": _USER,
        "article_ids": "articleids storyids newsids itemids",
        "at": "at shownat timestamp datetime date time 日期 时间",
        "id": "id impressionid messageid eventid",
    },
    "controls": {"user_id": _USER, "symbol": "symbol ticker", "at": "at timestamp datetime date time"},
}
# A header has a column of each group.
_NEEDED = {
    "news": ("published_at", "title body"),
    "trades": ("symbol", "at", "side quantity"),
    "positions": ("symbol positions", "quantity positions"),
    "controls": ("action",),
}


def event_columns(kind: EventKind, settings: EventSettings, header: Sequence[str]) -> Columns:
    """The mapping holds for each field that it finds in this header. The rest go by their usual headings.

    A field with an expression is present, but has no position.
    """
    paths = settings.paths(kind)
    vocabulary = {name: plain(name) for name in kind.fields} | dict(HEADINGS.get(kind.name, {}))
    headings = {"", *map(plain, header)}
    computed = [name for name, path in paths.items() if is_expression(path) and keys_read(path) & set(header)]
    chosen = {
        name: path for name, path in paths.items() if not is_expression(path) and plain(path) in headings
    }
    return find_columns(header, vocabulary, chosen) | {name: [] for name in computed}


def needed_columns(kind: EventKind) -> Sequence[str]:
    required = kind.fields[: len(kind.fields) - len(kind.record.__struct_defaults__)]
    return _NEEDED.get(kind.name, required)


def is_complete(kind: EventKind, columns: Columns) -> bool:
    return all(columns.keys() & group.split() for group in needed_columns(kind))


def read_event_table(path: Path, is_header: IsHeader, settings: EventSettings) -> Table:
    try:
        return read_table(path, is_header, settings.encoding)
    except NoHeader:
        raise
    except InputError as error:
        raise InputError(str(error).replace("[master] encoding", "[events] encoding")) from None
