import pytest

from models.events.types import News
from models.graph.core import CoreGraph
from models.graph.master import Master, Relation, Security
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker

# Symbol, name, company, aliases, industry.
LISTINGS = """
AAPL|Apple Inc.|||Hardware
MSFT|Microsoft|||Software
NVDA|Nvidia|||Semiconductors
AMD|Advanced Micro Devices|||Semiconductors
GOOGL|Alphabet Inc. Class A Common Stock|||Software
GOOG|Alphabet Inc. Class C Capital Stock|||Software
SNAP|Snap Inc.|||Software
MNDY|monday.com Ltd.|||Software
NOW|ServiceNow|||Software
CRM|Salesforce|||Software
BALL|Ball Corporation|||Packaging
CCL|Carnival Corporation|||Cruises
F|Ford Motor Company|||Automakers
GM|General Motors|||Automakers
DAL|Delta Air Lines|||Airlines
BA|Boeing|||Aerospace
PG|Procter & Gamble Company (The)|||Household Goods
EL|Estée Lauder Companies|||Household Goods
LOW|Lowe's|||Retailers
BBY|BEST BUY CO INC|||Retailers
T|AT&T|||Telecoms
BAC|Bank of America|||Diversified Banks
C|Citigroup|||Diversified Banks
JPM|JPMorgan Chase|||Diversified Banks
MS|Morgan Stanley|||Investment Banking
MSCI|MSCI Inc.|||Data Vendors
DIS|Walt Disney Company|||Media
BRK.B|Berkshire Hathaway|||Insurers
RBA|RB Global|||Auctions
000651.SZ|格力电器|珠海格力电器股份有限公司|G格力|家电
000333.SZ|美的集团|美的集团股份有限公司||家电
600690.SH|海尔智家|海尔智家股份有限公司|青岛海尔|家电
601939.SH|建设银行|中国建设银行股份有限公司||银行
601988.SH|中国银行|中国银行股份有限公司||银行
000001.SZ|平安银行|平安银行股份有限公司||银行
600030.SH|中信证券|中信证券股份有限公司||证券
601099.SH|太平洋|太平洋证券股份有限公司||证券
300803.SZ|指南针|北京指南针科技发展股份有限公司||软件
600028.SH|中国石化|中国石油化工股份有限公司||炼油
600916.SH|中国黄金|||珠宝
600518.SH|康美药业|康美药业股份有限公司||中药
002594.SZ|比亚迪|比亚迪股份有限公司||汽车
000725.SZ|京东方A|京东方科技集团股份有限公司||面板
600006.SH|东风股份||东风汽车|汽车
600869.SH|远东股份||智慧能源|电缆
300029.SZ|*ST天龙|||设备
600234.SH|科新发展||ST天龙|装修
600510.SH|黑牡丹|||纺织
601288.SH|农业银行|||银行
603000.SH|人民网|人民网股份有限公司||门户网站
"""


@pytest.fixture(scope="session")
def graph():
    securities = [
        Security(
            symbol,
            name,
            company,
            (alias,) * bool(alias),
            (industry,),
            ("AI & Robotics",) * (symbol == "NVDA"),
        )
        for symbol, name, company, alias, industry in (
            row.split("|") for row in LISTINGS.strip().splitlines()
        )
    ]
    holder = Relation("company:珠海明骏投资合伙企业", "holds", "stock:000651.SZ", 1.0)
    return CoreGraph.build(Master(securities, [holder]))


@pytest.fixture(scope="session")
def linker(graph):
    """From the master alone."""
    return train_linker(graph, [], LinkingSettings())


@pytest.fixture(scope="session")
def stocks(linker):
    def symbols_in(title, body="", tickers=(), linker=linker):
        [mentions] = linker.mentions([News("n", 0.0, title, body, tickers)])
        return {m.entity.removeprefix("stock:") for m in mentions if m.kind == "stock" and m.entity}

    return symbols_in
