"""Which of the companies in a story it is about."""

import pytest

from models.events.types import News
from models.graph.core import CoreGraph
from models.graph.master import Master, Security
from models.news.linking.linker import Linker
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.news.mention import Span
from models.news.subjects.features import PRIOR_WEIGHTS

NO_TAGGER = LinkingSettings(tagger=False)
FILLER = "Traders weighed the outlook for interest rates and growth. " * 12
DAY = 86400.0


def subjects(linker, title, body="", tickers=(), source=""):
    [article] = linker.link([News("n", 0.0, title, body, tickers, source=source)])
    return {e[6:] for e, salience in article.entities.items() if e.startswith("stock:") and salience >= 0.5}


def linker_of(*securities):
    return train_linker(CoreGraph.build(Master(list(securities))), [], NO_TAGGER)


STORIES = {
    "opens the lead": ("Planemaker halts deliveries", "Boeing said that it had stopped them.", "BA"),
    "opens after a dateline": ("Jets held", "By Ann Lee\nSEATTLE (Wire) - Boeing stopped them.", "BA"),
    "in passing": ("Rates weigh on shares", "Trading was thin. Elsewhere a fund sold Boeing.", ""),
    "late": ("Rates weigh on shares", f"{FILLER} Boeing rose. Boeing had fallen.", ""),
    "all through": ("A jet maker's year", f"It was hard for Boeing. {'Boeing lost orders. ' * 5}", "BA"),
    "opens a market report": ("Stocks end higher", "Boeing led the gains.", ""),
    "under another's headline": ("Nvidia wins a case", "Microsoft had no comment.", "NVDA"),
    "under an unlisted company's": ("Zorblax wins a case", "Microsoft lost to Zorblax Inc on Monday.", ""),
    "word that the body never bears out": ("Snap cuts its losses", FILLER, ""),
    "economist": ("Growth to slow", "Citigroup economists expect it. Citigroup had hoped for more.", ""),
    "rater": ("Morgan Stanley keeps its overweight rating on Boeing", "", "BA"),
    "rater of no known trade": ("Salesforce reiterates buy rating on Boeing", "", "BA"),
    "rater at the end": ("Boeing gets a Hold from Citigroup", "", "BA"),
    "bank being rated": ("Morgan Stanley maintains buy rating for Citigroup: what to know", "", "C"),
    "bank's view": ("Citigroup says the dollar will weaken", "", ""),
    "bank's view in the lead": ("Citigroup cheers the rand", "Citigroup Inc. strategists like it.", ""),
    "bank's own news": ("Citigroup says hackers stole account data", "", "C"),
    "bank's own target": ("Citigroup cuts its profit target", "", "C"),
    "analysts of a company": ("Boeing analysts turn cautious", "", "BA"),
    "supplier": ("Nvidia supplier Zorblax halts a plant", "", ""),
    "partners": ("Boeing and Nvidia partner for robotics", "", "BA NVDA"),
    "own data": ("New data from Boeing's tests show cracks", "", "BA"),
    "former employer": ("Boeing hires former Microsoft executive", "", "BA"),
    "five in a sentence": (
        "EU fines Apple, Microsoft, Nvidia, Boeing and Salesforce",
        "",
        "AAPL MSFT NVDA BA CRM",
    ),
    "nine in a sentence": (
        "Apple, Microsoft, Nvidia, Boeing, Salesforce, Disney, AT&T, Lowe's and Best Buy hit by an outage",
        "",
        "AAPL MSFT NVDA BA CRM DIS T LOW BBY",
    ),
    "券商自身": ("中信证券：收到立案告知书", "", "600030.SH"),
    "five symbols": ("$AAPL $MSFT $NVDA $BA $CRM look busy", "", ""),
    "券商观点": ("中信证券：利率有望下行", "中信证券研报认为，利率将下行。", ""),
    "券商公告": ("中信证券：获准发行债券", "中信证券公告，已获批复。", "600030.SH"),
    "a venue": ("Knicks win in overtime at JPMorgan Arena", "", ""),
    "a tournament": ("Local golfer wins the AT&T Desert Classic", "", ""),
    "赞助商": ("马拉松今日开跑", "本届赛事由比亚迪赞助。", ""),
    "前高管": ("前比亚迪高管创办新公司", "", ""),
    "获评级": ("比亚迪获中信证券推荐评级", "", "002594.SZ"),
    "首予评级": ("中信证券首予比亚迪跑赢行业评级", "", "002594.SZ"),
    "保荐人": ("某企业上市获受理", "保荐机构为中信证券。", ""),
    "公告的对方": ("格力电器：与比亚迪签订协议", "格力电器公告，与比亚迪签约。", "000651.SZ"),
    "监管的对象": ("深交所：对比亚迪予以警示", "深交所公告，已发出警示函。", "002594.SZ"),
    "港股行情": ("港股汽车股反弹", "比亚迪涨超4%。", ""),
    "快讯的唯一公司": ("新车型即将交付", "在今日举行的论坛上，比亚迪总经理介绍了进展。", "002594.SZ"),
    "自己的分公司": ("比亚迪：分公司获批", "", "002594.SZ"),
    "name that only its code explains": (
        "Zorblax wins an order",
        "Rain fell. It went to Zorblax (NYSE: BA).",
        "BA",
    ),
}


@pytest.mark.parametrize(("title", "body", "expected"), STORIES.values(), ids=STORIES)
def test_subjects(linker, title, body, expected):
    assert subjects(linker, title, body) == set(expected.split())


@pytest.mark.parametrize(
    "body",
    [
        "The rule starts in May. (Reporting by Ann Lee; Editing by Tom Boeing)",
        "The rule starts in May.\nCopyright 2026 Microsoft. All rights reserved.",
        "The rule starts in May. Follow us on Snap for more.",
        "The rule starts in May.\nREAD MORE: Nvidia beats estimates",
        "新规五月实施。\n责任编辑：比亚迪",
    ],
)
def test_boilerplate_links_nothing(stocks, body):
    assert stocks("A new rule", body) == set()


def test_the_story_goes_on_after_a_notice(stocks):
    assert stocks(
        "A new rule", "Sign up for our newsletter. Boeing objects. Copyright suits hit Nvidia."
    ) == {
        "BA",
        "NVDA",
    }


def test_a_publishers_suffix_is_no_subject(linker):
    assert subjects(linker, "Boeing wins an order - Microsoft", source="microsoft.com") == {"BA"}
    assert subjects(linker, "Boeing wins an order - Microsoft", source="A wire") == {"BA", "MSFT"}


def test_a_line_that_opens_stories_for_days_is_learned_as_boilerplate(graph, linker, tmp_path):
    body = "Microsoft brings you this newsletter\nRates rose."
    daily = [News(f"n{day}", day * DAY, f"Briefing {day}", body) for day in range(6)]
    train_linker(graph, daily, NO_TAGGER).save(tmp_path)
    updates = [News(f"n{hour}", hour * 3600.0, f"Update {hour}", body) for hour in range(6)]
    assert subjects(Linker.load(tmp_path, graph), "Briefing", body) == set()
    assert subjects(train_linker(graph, updates, NO_TAGGER), "Briefing", body) == {"MSFT"}


def test_a_company_that_the_tagger_finds_in_the_headline_is_the_subject(graph, linker):
    class FirstWord:
        def tag(self, texts, places=None):
            return [[Span(0, text.index(" "), "company")] for text in texts]

        def digest(self):
            return ""

    tagged = Linker(graph, linker.name_index, linker.lexicon, linker.record, FirstWord())
    story = "Zorblax wins a case", "Microsoft must pay the startup."
    assert (subjects(linker, *story), subjects(tagged, *story)) == ({"MSFT"}, set())


def test_a_ticker_that_the_text_lacks_needs_a_story_on_a_company(linker):
    three = ("BA", "MSFT", "NVDA")
    assert subjects(linker, "Regulator charges three issuers", tickers=three) == set(three)
    assert subjects(linker, "Regulator charges issuers", tickers=(*three, "F", "GM")) == set()
    assert subjects(linker, "7 stocks to buy in May", tickers=("BA",)) == set()
    assert subjects(linker, "A new jet", "The company announced it.", tickers=("BA",)) == {"BA"}
    assert subjects(linker, "Habits that pay", "Save early and often.", tickers=("BA",)) == set()


def test_a_ticker_counts_by_its_sources_record(graph):
    news = [News("n", 0.0, "Nvidia gains", tickers=("NVDA",), source="careful")] * 40
    news += [News("n", 0.0, "Nvidia gains", tickers=("NVDA", "F", "GM"), source="loose")] * 40
    learned = train_linker(graph, news, NO_TAGGER)
    assert subjects(learned, "Jet orders soar", tickers=("BA",), source="careful") == {"BA"}
    assert subjects(learned, "Jet orders soar", tickers=("BA",), source="loose") == set()


def test_weights_move_towards_the_providers_choices(graph, linker):
    story = "A busy day", "Microsoft and Nvidia had news. So, later, did Boeing."
    news = [News("n", 0.0, *story, ("BA",))] * 60 + [News("n", 0.0, "Two gain", tickers=("MSFT", "NVDA"))]
    learned = train_linker(graph, news, NO_TAGGER)
    assert learned.record.subjects.weights["in_a_list"] < PRIOR_WEIGHTS["in_a_list"] - 0.5
    before, after = (each.link(news[:1])[0].entities["stock:MSFT"] for each in (linker, learned))
    assert after < before


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Ford recalls a plan", "Premier Doug Ford spoke on Monday."),
        ("Snap tells investors to be patient", "The town is run from an office in Snap, Texas."),
        ("Snap cuts a budget", "SNAP, Texas (Wire) - The council voted."),
        ("Delta posts a profit", "Delta Holdings Ltd. makes pumps."),
    ],
)
def test_a_name_keeps_one_sense_through_a_story(stocks, title, body):
    assert stocks(title) != set() == stocks(title, body)


def test_the_full_name_overrules_another_bearer(stocks):
    assert stocks("Ford to grow", "Ford Motor Co. hired Doug Ford.") == {"F"}


def test_a_name_means_the_common_stock_and_not_what_is_listed_beside_it():
    linker = linker_of(
        Security("ZBX", "Zorblax Inc. Common Stock"),
        Security("ZBXP", "Zorblax Inc. Preferred Stock Series A"),
        Security("QUF", "Quuxon Municipal Income Fund"),
    )
    assert subjects(linker, "Zorblax and Quuxon post profits") == {"ZBX"}
    assert subjects(linker, "$ZBXP is redeemed") == {"ZBXP"}


@pytest.mark.parametrize("mark", ["-W", "-SW", "-S", "-B", "-WR"])
def test_hong_kongs_marks_are_no_part_of_a_name(mark):
    linker = linker_of(Security("1810.HK", f"XIAOMI{mark}"), Security("3690.HK", f"美团点评{mark}"))
    assert subjects(linker, "Xiaomi shares rise after results") == {"1810.HK"}
    assert subjects(linker, "美团点评发布财报") == {"3690.HK"}


def test_names_newer_than_the_master_are_read_where_one_company_fits():
    linker = linker_of(
        Security("300001.SZ", "易华录"),
        Security("300002.SZ", "万邦德"),
        Security("300003.SZ", "万邦达"),
        Security("600001.SH", "贵州三力", "贵州三力制药股份有限公司"),
    )
    assert subjects(linker, "*ST易录：法院受理重整") == subjects(linker, "退市易录公告") == {"300001.SZ"}
    assert subjects(linker, "ST万邦：股票停牌", "万邦达公告，明日停牌。") == {"300003.SZ"}
    assert subjects(linker, "ST万邦：股票停牌", "万邦德公告，明日停牌。") == {"300002.SZ"}
    assert subjects(linker, "三力制药：拟定增", "三力制药公告，拟募资。") == {"600001.SH"}
