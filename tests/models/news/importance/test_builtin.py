"""Importance with nothing but the master."""

import pytest

from models.events.types import News
from models.news.importance.patterns import Patterns
from models.news.importance.scale import BREAKING, IMPORTANT

CASES = """
breaking deal Microsoft agrees to buy Snap for $30 billion
breaking deal Salesforce receives unsolicited takeover offer
breaking recall Procter & Gamble recalls cough medicine after contamination is found
breaking distress Carnival files for Chapter 11 protection
breaking halt Trading in Boeing shares halted
breaking guidance Nvidia slashes full-year outlook
breaking management Boeing chief executive steps down
breaking dividend AT&T suspends its dividend
breaking regulator FDA rejects Apple heart monitor
breaking regulator 康美药业：因涉嫌信息披露违法违规被证监会立案
breaking deal 格力电器：筹划控制权变更 股票停牌
breaking recall 康美药业召回一批受污染的药品
breaking recall Procter & Gamble pulls cough syrup from the market
breaking incident Boeing 737 crashes, 90 feared dead
breaking distress 康美药业：未能按期偿还到期债券
important regulator Nvidia barred from selling chips to China
important buyback 比亚迪：终止回购股份
important results Apple's second-quarter profit beats estimates
important results 比亚迪一季度净利润同比下降35%
important guidance Salesforce raises annual revenue forecast
important restructuring Boeing to cut 17,000 jobs
important move Snap shares tumble 9%
important offering 京东方A：拟定增募资不超过200亿元
important clarification 比亚迪：“被立案调查”的传闻不实
important macro Oil jumps 12% after a surprise cut in supply
important macro 央行宣布降息10个基点
minor macro Fed may cut rates in June
minor routine Ford Motor sponsors the county fair
minor routine Boeing to announce third-quarter results on October 25 conference call
minor routine Law firm reminds Boeing investors of class action deadline
minor rating Barclays maintains Overweight rating on Nvidia after earnings beat
minor preview Apple Q3 earnings preview: what to expect
minor opinion 3 chip stocks to buy before they surge
minor dividend AT&T declares quarterly dividend
minor product Best Buy launches a membership plan
minor management 格力电器：副总经理辞职
minor market 银行板块午后走强 农业银行等多股上涨
minor routine 美的集团：使用闲置资金购买理财产品
"""


def level_of(article):
    if article.importance >= BREAKING:
        return "breaking"
    return "important" if article.importance >= IMPORTANT else "minor"


@pytest.fixture
def link(linker):
    return lambda title, **fields: linker.link([News("n", 0.0, title, **fields)])[0]


@pytest.mark.parametrize(
    ("level", "event", "title"), [line.split(" ", 2) for line in CASES.strip().split("\n")]
)
def test_a_headline_gets_its_kind_and_level(link, level, event, title):
    article = link(title)
    assert (level_of(article), article.event) == (level, event)


def test_grave_news_under_a_vague_headline_is_found_in_the_lead(link):
    body = "<p>BOSTON, May 2 (Reuters) - Apple is recalling its heart monitor after two deaths.</p>"
    article = link("Apple provides an update", body=body)
    assert (article.importance >= IMPORTANT, article.event) == (True, "recall")


def test_background_further_down_is_not_news(link):
    body = "Apple opened its largest shop in Asia to queues on Monday. Last year Apple cut its outlook."
    assert level_of(link("Apple opens a shop in Seoul", body=body)) == "minor"


def test_a_providers_ticker_alone_is_enough_only_for_grave_news(link):
    titles = "Drugmaker recalls heart drug after deaths", "Why is Tiny Widgets stock up 80% today?"
    assert [level_of(link(title, tickers=("PG",))) for title in titles] == ["important", "minor"]


def test_a_forecast_of_a_move_is_not_a_move(link):
    assert level_of(link("Nvidia could surge 30%")) == level_of(link("Nvidia is up 90% this year")) == "minor"


def test_a_wires_flag_counts_at_once(link):
    low, normal, high = (link("Boeing opens a plant", priority=flag) for flag in ("low", "normal", "high"))
    assert low.importance < normal.importance < IMPORTANT <= high.importance


@pytest.mark.parametrize("title", ["", "🙂", "@@@ 1.2.3% 亿", "9" * 5000 + "%", "亿元"])
def test_any_text_gets_an_importance(link, title):
    assert 0 < link(title, body=title).importance < IMPORTANT


def test_a_rule_cannot_name_an_unknown_concept():
    with pytest.raises(ValueError, match="recal"):
        Patterns([("recal drug", None)])
