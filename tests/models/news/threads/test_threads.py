import pytest

from models.events.types import News
from models.news.threads.changes import is_material_correction
from models.news.threads.claim import ClaimReader
from models.news.threads.index import ThreadIndex

HOUR = 3600.0

NEW = """
Trading in Boeing shares halted on NYSE | Trading in Boeing shares resumed on NYSE
FDA approves Apple heart monitor | FDA does not approve Apple heart monitor
FDA does not approve Apple heart monitor | FDA approves Apple heart monitor
JPMorgan passes Fed stress test | JPMorgan fails Fed stress test
Citigroup declares quarterly dividend | Citigroup suspends quarterly dividend
Apple chief financial officer resigns | Apple chief executive officer resigns
Microsoft in talks to buy Snap | Microsoft agrees to buy Snap
Microsoft to buy Snap for $30 billion | Microsoft raises bid for Snap to $35 billion
Microsoft to buy Snap for $30 billion | Microsoft denies report it will buy Snap for $30 billion
Apple to build a plant in Texas | Apple rethinks plan to build a plant in Texas
Apple to build a plant in Texas | Apple to build a plant in Vietnam
Boeing wins patent case | Boeing loses patent case
Boeing workers accept contract offer | Boeing workers reject contract offer
Boeing union ratifies contract offer | Boeing union snubs contract offer
Nvidia profit rises, revenue falls | Nvidia profit falls, revenue rises
Nvidia Q2 profit beats estimates | Nvidia Q2 profit beats estimates; CEO to step down
Nvidia Q2 earnings preview | Nvidia Q2 earnings beat
Boeing shares fall | Boeing shares fall as FAA grounds 737 jets
General Motors recalls 20,000 cars | General Motors recalls 450,000 cars
Nvidia cuts its forecast | UPDATE 1-Nvidia cuts its forecast, CEO resigns
Microsoft to buy Snap | UPDATE 1-Microsoft to buy Snap? Company denies it
UPDATE 1-Boeing strike begins | UPDATE 2-Boeing strike ends
Boeing CEO arrested | Boeing CEO released after arrest
Salesforce added to S&P 500 | Salesforce removed from S&P 500
Apple sued over data breach | Apple data breach lawsuit dismissed
Apple names new CEO | Apple names new CFO
Oil jumps 5% on supply fears | Gold jumps 5% on supply fears
比亚迪：控股股东质押股份 | 比亚迪：控股股东解除质押股份
格力电器：董事长辞职 | 格力电器：总经理辞职
格力电器：筹划重大资产重组 股票停牌 | 格力电器：终止筹划重大资产重组 股票复牌
比亚迪：控股股东拟增持公司股份 | 比亚迪：控股股东拟减持公司股份
比亚迪：拟回购不超过80亿元股份 | 比亚迪：已完成80亿元股份回购
康美药业：阿莫西林胶囊获批上市 | 康美药业：布洛芬胶囊获批上市
康美药业：新药上市申请获批 | 康美药业：新药上市申请未获批准
"""
SAME = """
Boeing profit misses estimates | UPDATE 1-Boeing profit misses estimates, shares fall 8 pct
UPDATE 1-Nvidia cuts its forecast, shares fall 8 pct | UPDATE 2-Nvidia cuts its forecast, shares fall 12 pct
Boeing to cut 17,000 jobs | CORRECTED-Boeing to cut 1,700 jobs
Boeing to cut 17,000 jobs | CORRECTED-Boeing to cut 1,700 jobs (not 17,000)
Apple's second-quarter profit beats estimates | Apple tops Q2 earnings expectations
Nvidia lowers full-year outlook | Nvidia cuts annual forecast on weak demand
Microsoft to lay off 10,000 workers | Microsoft cuts 10,000 jobs
Microsoft to buy Snap for $30 billion | Microsoft agrees to acquire Snap in $30 bln deal
FDA approves Apple heart monitor | Apple wins FDA approval for heart monitor
Apple CEO to step down | UPDATE 2-Apple CEO to step down, board names successor
Apple revenue misses estimates | REFILE-UPDATE 1-Apple revenue misses estimates on weak phone sales
SEC opens probe into Boeing | Boeing under investigation by SEC
Trading in Boeing shares halted | Boeing stock halted, news pending
Carnival files for bankruptcy | Carnival seeks Chapter 11 protection
Apple CFO to leave in March | CORRECTED-Apple CFO to leave in May
Apple CFO resigns | Apple finance chief steps down
General Motors recalls 2 million vehicles over brakes | General Motors to recall 2 mln cars with brake fault
Boeing wins Navy contract | BREAKING: BOEING WINS NAVY CONTRACT
比亚迪：拟回购不超过80亿元股份 | 比亚迪拟斥资至多80亿元回购公司股份
格力电器：董事长辞职 | 格力电器董事长因个人原因辞任
康美药业：被证监会立案 | 康美药业：因涉嫌信披违规遭证监会立案调查
比亚迪：一季度净利润同比增长23.46% | 比亚迪第一季度净利增23.5%
比亚迪：拟定增募资28.7亿元用于工厂建设及运营 | 比亚迪：拟定增募资28.7亿元用于工厂建设及补流
比亚迪：拟回购股份 | 比亞迪：擬回購股份
"""


def pairs(table):
    return [tuple(line.split(" | ")) for line in table.strip().splitlines()]


@pytest.fixture
def index(linker):
    return ThreadIndex(72 * HOUR)


@pytest.fixture
def add(linker, index):
    claims = ClaimReader(linker.graph.master.securities, linker.normaliser)
    return lambda article: index.add(article, claims)


@pytest.fixture
def threads(linker, add):
    def ids(*titles, apart=300.0):
        news = [News(f"n{i}", i * apart, title) for i, title in enumerate(titles)]
        return [add(article).id for article in linker.link(news)]

    return ids


@pytest.mark.parametrize(("first", "then"), pairs(NEW))
def test_a_reversal_or_a_development_is_another_thread(threads, first, then):
    assert threads(first, then) == ["n0", "n1"]


@pytest.mark.parametrize(("first", "then"), pairs(SAME))
def test_a_copy_a_rewrite_or_an_update_joins_the_thread(threads, first, then):
    assert threads(first, then) == ["n0", "n0"]


def test_a_second_halt_is_not_a_copy_of_the_first(threads):
    halted, resumed = "Trading in Boeing shares halted", "Trading in Boeing shares resumed"
    assert threads(halted, resumed, halted, halted) == ["n0", "n1", "n2", "n2"]


def test_a_vague_headline_does_not_join_two_opposite_ones(threads):
    titles = "Apple reports Q2 results", "Apple Q2 profit beats estimates", "Apple Q3 profit beats estimates"
    assert threads(*titles) == ["n0", "n0", "n2"]


def test_the_same_move_on_the_next_day_is_news(threads):
    assert threads("比亚迪涨停", "比亚迪涨停", apart=23 * HOUR) == ["n0", "n1"]


def test_a_corrected_article_keeps_its_thread(linker, add):
    titles = {"a": "Boeing wins Navy contract", "b": "Boeing wins Navy contract"}
    news = [*(News(id_, 0.0, title) for id_, title in titles.items()), News("b", 0.0, "Boeing names a CFO")]
    assert [add(article).id for article in linker.link(news)] == ["a", "a", "a"]


def test_importance_rises_with_other_sources_and_not_with_repeats(linker, add):
    sources = "Reuters", "reuters", "AP", "AFP"
    news = [News(f"n{i}", i, "Boeing wins Navy contract", source=source) for i, source in enumerate(sources)]
    one, repeated, two, three = (add(article).importance(article) for article in linker.link(news))
    assert one == repeated < two < three < 0.5


@pytest.mark.parametrize(
    ("first", "then", "inherits"),
    [
        ("比亚迪：控股股东拟减持2%股份", "比亚迪：控股股东拟增持2%股份", True),
        ("Boeing hit by workers' strike", "Boeing workers' strike called off", True),
        ("Boeing hit by workers' strike", "Why Boeing can't afford a workers' strike", False),
    ],
)
def test_news_that_undoes_an_important_story_matters_as_much(linker, add, first, then, inherits):
    a, b = linker.link([News("a", 0.0, first), News("b", 300.0, then)])
    add(a)
    assert add(b).importance(b) == (max(a.importance, b.importance) if inherits else b.importance)


@pytest.mark.parametrize(
    ("then", "is_copy"),
    [
        ("APPLE CFO RESIGNS", True),
        ("Apple finance chief steps down", False),
        ("UPDATE 1-Apple CFO resigns", False),
    ],
)
def test_only_the_same_words_are_a_copy(linker, index, add, then, is_copy):
    a, b = linker.link([News("a", 0.0, "Apple CFO resigns"), News("b", 300.0, then)])
    assert add(a) is add(b) and index.is_copy(a, b) == is_copy


def test_old_articles_are_forgotten(linker, index, add):
    for article in linker.link([News(f"n{i}", i, f"Boeing delivers jet {i}") for i in range(1100)]):
        add(article)
    index.forget_before(1000)
    assert (index.get("n999"), index.get("n1000").id) == (None, "n1000")


@pytest.mark.parametrize(
    ("old", "new", "material"),
    [
        ("Boeing to cut 17,000 jobs", "CORRECTED-Boeing to cut 1,700 jobs", True),
        ("Boeing profit rises", "Boeing profit falls", True),
        ("Boeing CEO resigns", "Boeing CFO resigns", True),
        ("Boeing recalls 737 jets", "Airbus recalls 737 jets", True),
        ("FDA approves the drug", "FDA does not approve the drug", True),
        ("Boeing to buy Spirit", "Markets close higher", True),
        ("比亚迪：拟回购80亿元股份", "比亚迪：拟回购8亿元股份", True),
        ("Boeing recalls jets over fuselge fault", "Boeing recalls jets over fuselage fault", False),
        ("Boeing to cut 17,000 jobs", "UPDATE 1-Boeing to lay off 17,000 workers, union says", False),
        ("Intel cuts forecast, shares fall 8 pct", "Intel cuts forecast, shares fall 12 pct", False),
        ("比亚迪：拟回购股份", "比亚迪：拟回购不超过80亿元股份", False),
    ],
)
def test_a_correction_is_material_if_a_fact_has_changed(old, new, material):
    assert is_material_correction(old, new) is material


def test_a_standing_headline_over_another_text_is_another_story(linker, add):
    bonds = "Treasury yields climbed after a strong jobs report."
    bodies = bonds, "Copper slid on weak Chinese factory orders.", f"(Wire) {bonds}"
    news = [News(f"n{i}", i * 300, "Market update", body) for i, body in enumerate(bodies)]
    assert [add(article).id for article in linker.link(news)] == ["n0", "n1", "n0"]
