import numpy as np
import pytest

from models.events.types import Article
from models.graph.core import CoreGraph
from models.graph.exposure import fund_constituents, last_closes, topic_targets, topics_of_stocks
from models.graph.learned_topics import with_learned_topics
from models.graph.master import Fund, Master, Relation, Security, with_relations
from models.graph.prices import Prices
from models.graph.settings import MasterSettings

LISTED = [
    Security("XOM", "Exxon Mobil", industry=("Energy", "Integrated Oil & Gas")),
    Security("LIN", "Linde", industry=("Materials", "Industrial Gases")),
    Security("601857.SH", "中国石油", industry=("石油石化", "炼化及贸易")),
    Security("DAL", "Delta", industry=("Industrials", "Passenger Airlines")),
]


def row(graph, rows, entity):
    return {graph.ids[to]: round(weight, 4) for to, weight in rows.row(graph.index[entity]).items()}


def test_a_fund_has_its_listed_constituents_and_those_of_the_funds_it_holds():
    funds = [Fund("XLE", "", {"GONE": 0.5, "XOM": 0.2}), Fund("MIX", "", {"XLE": 0.5, "XOM": 0.05})]
    graph = CoreGraph.build(Master(LISTED).with_funds(funds))
    assert row(graph, fund_constituents(graph), "stock:XLE") == {"stock:XOM": 0.2}
    assert row(graph, fund_constituents(graph), "stock:MIX") == {"stock:XLE": 0.5, "stock:XOM": 0.15}


def test_topics_move_gics_and_shenwan_industries():
    graph = CoreGraph.build(Master(LISTED).with_funds([Fund("USO", "United States Oil Fund", {})]))
    assert row(graph, topic_targets(graph), "topic:oil") == {
        "industry:Integrated Oil & Gas": 1,
        "industry:石油石化": 1,
        "industry:炼化及贸易": 1,
        "stock:USO": 1,
        "industry:Energy": 0.5,
        "industry:Passenger Airlines": 0.5,
    }
    assert "industry:Industrial Gases" not in row(graph, topic_targets(graph), "topic:gas")


def test_the_market_moves_an_index_fund_and_no_single_stock():
    graph = CoreGraph.build(Master(LISTED).with_funds([Fund("SPY", "SPDR S&P 500 ETF Trust", {})]))
    market = graph.index["topic:market"]
    moved = [
        stock for stock, moves in topics_of_stocks(graph).items() if market in (one.topic for one in moves)
    ]
    assert moved == [graph.index["stock:SPY"]]


def test_the_user_adds_and_removes_edges(tmp_path):
    path = tmp_path / "relations.csv"
    path.write_text(
        "source,relation,target,weight\ntopic:Oil,moves,Passenger Airlines,0\n"
        "LIN,depends on,topic:原油,0.3\ntopic:Helium,moves,Industrial Gases,\n"
    )
    graph = CoreGraph.build(with_relations(Master(LISTED), path, MasterSettings()))
    oil = row(graph, topic_targets(graph), "topic:oil")
    assert oil["stock:LIN"] == 0.3 and "industry:Passenger Airlines" not in oil
    assert row(graph, topic_targets(graph), "topic:Helium") == {"industry:Industrial Gases": 1}


@pytest.mark.parametrize(("companies", "learned"), [(3, {"industry:Cruises": 0.5}), (1, {})])
def test_the_news_teaches_an_edge_that_several_companies_share(companies, learned):
    listed = [
        Security(f"{kind[:2].upper()}{n}", f"{kind} {n}", industry=(kind,))
        for kind in ("Cruises", "Toys")
        for n in "ABC"
    ]
    graph = CoreGraph.build(Master(listed))
    stories = [{f"stock:CR{'ABC'[day % companies]}": 1.0, "topic:oil": 0.35} for day in range(9)]
    stories += [{"stock:TOA": 1.0}] * 60 + [{"stock:TOB": 1.0, "topic:oil": 0.35}]
    articles = [Article(str(day), day * 86400, "", entities=entities) for day, entities in enumerate(stories)]
    graph = with_learned_topics(graph, articles)
    assert row(graph, topic_targets(graph), "topic:oil") == learned


@pytest.mark.parametrize(
    ("a", "b", "relation", "same"),
    [
        (("GOOGL", "Alphabet Inc. (Class A)"), ("GOOG", "Alphabet Inc. (Class C)"), None, True),
        (("600036.SH", "招商银行"), ("3968.HK", "招商银行"), None, True),
        (("000002.SZ", "万科A", "万科企业股份有限公司"), ("2202.HK", "万科企业"), None, True),
        (("000725.SZ", "京东方A"), ("200725.SZ", "京东方B"), None, True),
        (("BABA", "Alibaba ADR"), ("9988.HK", "阿里巴巴-W", "", ("Alibaba",)), None, True),
        (("TSM", "TSMC"), ("2330.TW", "台积电"), "adr_of", True),
        (("TSM", "TSMC"), ("2330.TW", "台积电"), "same company", True),
        (("TSM", "TSMC"), ("UMC", "United Micro"), "same industry", False),
        (("MRK", "Merck", "Merck & Co."), ("MRK.DE", "Merck", "Merck KGaA"), None, False),
        (("FBNC", "First Bancorp"), ("FBP", "First BanCorp."), None, False),
        (("600001.SH", "新名", "", ("旧名",)), ("600002.SH", "旧名"), None, False),
        (("IVV", "Core ETF", "BlackRock"), ("BLK", "BlackRock", "BlackRock"), None, False),
    ],
)
def test_listings_of_one_company(a, b, relation, same):
    first, second = f"stock:{a[0]}", f"stock:{b[0]}"
    relations = [Relation(first, relation, second)] if relation else []
    graph = CoreGraph.build(Master([Security(*a), Security(*b)], relations))
    assert graph.listings.get(second, [second])[0] == (first if same else second)


def test_last_closes():
    days = np.array(["2024-01-02"], "datetime64[D]")
    graph = CoreGraph.build(Master(LISTED), Prices.from_closes(days, ["XOM"], np.array([[110]], np.float32)))
    closes = dict(zip(graph.ids, last_closes(graph), strict=True))
    assert closes.pop("stock:XOM") == 110 and np.isnan(list(closes.values())).all()


def test_a_bare_code_in_relations_is_the_masters_listing(tmp_path):
    (path := tmp_path / "relations.csv").write_text("source,relation,target\nERIC,supplies,VOD\n")
    master = Master([Security("VOD.L", "Vodafone"), Security("ERIC", "Ericsson")])
    assert with_relations(master, path, MasterSettings()).relations[0].target == "stock:VOD.L"
