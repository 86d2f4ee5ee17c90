import pytest

from models.events.types import News
from models.graph.core import CoreGraph
from models.graph.master import Fund, Master, Relation, Security
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker


@pytest.fixture(scope="module")
def link():
    securities = [
        Security("MRO", "Marathon Oil", industry=("Energy",)),
        Security("TSM", "TSMC"),
        Security("2330.TW", "Taiwan Semiconductor"),
    ]
    relations = [
        Relation("stock:TSM", "adr_of", "stock:2330.TW"),
        Relation("topic:Helium", "moves", "stock:TSM"),
    ]
    master = Master(securities, relations).with_funds([Fund("XLK", "Acme Technology Select ETF", {})])
    linker = train_linker(CoreGraph.build(master), [], LinkingSettings(tagger=False))
    return lambda title, body="", tickers=(): linker.link([News("n", 0, title, body, tickers)])[0].entities


@pytest.mark.parametrize(
    ("title", "topics"),
    [
        ("Oil jumps 12% after attack on tankers", ["oil"]),
        ("Stocks Fall As Gold Hits A Record", ["market", "gold"]),
        ("OPEC+ agrees deeper cuts", ["oil"]),
        ("Fed holds rates steady", ["rates"]),
        ("New tariffs take effect", ["tariffs"]),
        ("Helium shortage deepens", ["Helium"]),
        ("国际油价大涨12%", ["oil"]),
        ("央行宣布降准，A股高开", ["rates", "market"]),
        ("Marathon Oil jumps 12%", []),
        ("Palm oil prices jump", []),
        ("Swimmer wins gold again", []),
        ("Dollar stores gain shoppers", []),
        ("Bank stocks fall", []),
        ("Fed up with fees, savers move", []),
        ("棕榈油价格上涨，现金价值缩水", []),
        ("某公司美股盘前涨超6%", []),
    ],
)
def test_the_topics_of_a_headline(link, title, topics):
    assert [each[6:] for each in link(title) if each.startswith("topic:")] == topics


def test_a_topic_is_a_subject_only_where_it_leads_the_headline(link):
    assert link("Oil jumps 12%, lifting Marathon Oil")["topic:oil"] >= 0.5
    assert 0 < link("Marathon Oil gains as oil prices jump")["topic:oil"] < 0.5
    assert 0 < link("Producers gain", "Oil prices jumped.")["topic:oil"] < 0.5


def test_a_story_on_one_listing_is_on_the_others(link):
    entities = link("Chipmaker warns on profit", tickers=("2330.TW",))
    assert entities["stock:TSM"] == entities["stock:2330.TW"] >= 0.5


@pytest.mark.parametrize("title", ["XLK hits a record", "Acme Technology Select ETF cuts its fee"])
def test_a_fund_that_the_master_lacks_is_linked(link, title):
    assert link(title)["stock:XLK"] >= 0.5
