import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InputError
from models.events.types import News
from models.news.linking.linker import Linker
from models.news.linking.rules_digest import SOURCES
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.news.text.plain import MAX_CHARACTERS


def found(linker, title, body=""):
    return [(m.text, m.entity) for m in linker.mentions([News("n", 0.0, title, body)])[0]]


def salience(linker, title, body="", tickers=()):
    return linker.link([News("n", 0.0, title, body, tickers)])[0].entities


def test_offsets_are_code_points_into_the_original(linker):
    title = "🚀 ＡＴ＆Ｔ and 比亞迪"
    body = '<p class="Boeing">Est&eacute;e  Lauder, AT&amp;T</p><script>Nvidia</script><b>Micro</b>soft'
    [mentions] = linker.mentions([News("n", 0.0, title, body)])
    assert [m.text for m in mentions] == [
        "ＡＴ＆Ｔ",
        "比亞迪",
        "Est&eacute;e  Lauder",
        "AT&amp;T",
        "Micro</b>soft",
    ]
    assert all(f"{title}\n{body}"[m.start : m.end] == m.text for m in mentions)


PIECES = [
    "Nvidia",
    " Inc.",
    "格力电器",
    "*ST",
    "康美",
    "$F",
    "(",
    ")",
    "<b>",
    "</p>",
    "<",
    "&amp;",
    "&#0;",
    "İ",
    "ß",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(*[st.lists(st.sampled_from([*PIECES, " ", "\n", "\u200b"]) | st.text(max_size=2)).map("".join)] * 2)
def test_any_text_gives_mentions_in_order_and_saliences_in_range(linker, title, body):
    [mentions] = linker.mentions([News("n", 0.0, title, body)])
    assert all(m.text and f"{title}\n{body}"[m.start : m.end] == m.text for m in mentions)
    assert [m.start for m in mentions] == sorted(m.start for m in mentions)
    values = list(salience(linker, title, body).values())
    assert values == sorted(values, reverse=True)
    assert all(0 < value <= 1 for value in values)


def test_a_name_does_not_run_from_title_into_body_or_out_of_a_link(linker):
    assert found(linker, "Talks with the General", "Motors were seized. https://example.com/Nvidia") == []


def test_a_name_takes_in_its_suffix_and_its_code(linker):
    assert found(linker, "Apple, Inc. (NASDAQ: AAPL) gains") == [("Apple, Inc", "stock:AAPL")]


def test_industries_concepts_and_unlisted_companies(linker):
    assert found(linker, "AI lifts airlines", "珠海明骏投资合伙企业看好家电") == [
        ("AI", "concept:AI & Robotics"),
        ("airlines", "industry:Airlines"),
        ("珠海明骏投资合伙企业", "company:珠海明骏投资合伙企业"),
        ("家电", "industry:家电"),
    ]


@pytest.mark.parametrize(
    "title",
    [
        "",
        " ",
        "🚀🚀📈",
        "Центробанк сохранил ставку",
        "日本の銀行は金利を据え置いた",
        "Die Börse schließt fester",
    ],
)
def test_other_text_links_to_nothing(linker, title):
    [article] = linker.link([News("n", 5.0, title)])
    assert (article.id, article.published_at, article.entities) == ("n", 5.0, {})


def test_the_full_name_elsewhere_settles_a_short_one(linker):
    assert found(linker, "A long week for Delta") == []
    assert ("Delta", "stock:DAL") in found(linker, "A long week for Delta", "Delta Air Lines was grounded.")


def test_a_common_word_in_a_chinese_name_still_needs_a_cue(linker):
    assert found(linker, "农业银行发放贷款，农业和农村受益") == [("农业银行", "stock:601288.SH")]
    assert ("远东", "stock:600869.SH") in found(linker, "远东宣布扩产", "远东股份今日公告")


@pytest.mark.parametrize("title", ["建行10派4元", "格力10转4", "格力报42.5元", "格力、美的领涨家电板块"])
def test_a_dividend_a_price_or_a_move_does_not_hide_a_short_form(linker, title):
    assert found(linker, title)[0][0] == title[:2]


@pytest.mark.parametrize(
    ("title", "linked"),
    [
        ("太平洋：经纪业务毛利率回升", True),
        ("指南针第三季度软件销量下滑", True),
        ("指南针生产企业销量下滑", False),
        ("中国黄金销量下滑", False),
        ("太平洋上的风暴增强", False),
    ],
)
def test_a_word_is_a_company_where_it_leads_to_one_companys_business(linker, title, linked):
    assert any(entity.startswith("stock:") for _, entity in found(linker, title) if entity) == linked


@pytest.mark.parametrize("title", ["比亚迪站在十字路口", "机构赴平安银行调研", "比亚迪人事大变动"])
def test_a_well_known_company_needs_no_cue(stocks, title):
    assert len(stocks(title)) == 1


def test_a_rare_word_is_a_little_known_company_only_in_business_news(graph, monkeypatch):
    monkeypatch.setattr(
        "models.news.linking.name_index.FAME", (1, 1)
    )  # In so short a master, all are famous.
    linker = train_linker(graph, [], LinkingSettings())
    assert found(linker, "院子里开了一朵黑牡丹") == []
    assert found(linker, "黑牡丹拟出售子公司") == [("黑牡丹", "stock:600510.SH")]


def test_an_st_mark_is_part_of_the_mention(linker):
    assert found(linker, "*ST天龙披露年报") == [("*ST天龙", "stock:300029.SZ")]


def test_the_graph_settles_a_doubtful_name(stocks):
    assert stocks("A long week for Delta as airlines struggle") == {"DAL"}


def test_provider_tickers_tip_a_doubt_but_overrule_nothing(stocks):
    assert stocks("Snap in focus") == set()
    assert stocks("Snap in focus", tickers=("SNAP",)) == {"SNAP"}
    assert stocks("A cold snap lifts gas", tickers=("SNAP",)) == set()


def test_a_ticker_that_the_text_lacks_is_a_subject_only_if_nobody_is_named(linker):
    assert salience(linker, "Chip demand soars", tickers=("AMD", "UNKNOWN")) == {"stock:AMD": 0.7}
    entities = salience(linker, "Nvidia soars", tickers=("AMD",))
    assert entities["stock:AMD"] < 0.5 < entities["stock:NVDA"]
    assert salience(linker, "A cold snap lifts gas", tickers=("SNAP",)) == {}


@pytest.mark.parametrize(
    ("title", "subject", "broker"),
    [
        ("Morgan Stanley upgrades Nvidia", "stock:NVDA", "stock:MS"),
        ("Citigroup says Boeing will recover", "stock:BA", "stock:C"),
        ("Boeing will recover, according to Morgan Stanley", "stock:BA", "stock:MS"),
        ("中信证券：比亚迪销量有望超预期", "stock:002594.SZ", "stock:600030.SH"),
        ("中信证券：看好家电板块", "industry:家电", "stock:600030.SH"),
    ],
)
def test_the_subject_outweighs_a_quoted_broker(linker, title, subject, broker):
    entities = salience(linker, title)
    assert entities[broker] < 0.5 <= entities[subject]


@pytest.mark.parametrize(
    "title",
    ["Morgan Stanley cuts jobs in media", "中信证券：公司拟入股家电企业", "Nvidia beats analysts on AI"],
)
def test_a_company_is_the_subject_of_its_own_news(linker, title):
    assert max(salience(linker, title).values()) == 1.0


def test_names_in_a_long_list_are_no_subjects(linker):
    names = "Microsoft, Nvidia, Boeing, Citigroup, Salesforce, General Motors"
    assert max(salience(linker, f"Stocks to watch: {names}").values()) < 0.5
    entities = salience(linker, "Apple wins its case", f"Also moving: {names}.")
    assert entities.pop("stock:AAPL") == 1.0
    assert len(entities) == 6
    assert max(entities.values()) < 0.2


@pytest.mark.parametrize(
    "filler", ["<a ", "<!--", "&amp", " ", "A.", "格力、", "Snap, ", "ST康美", "\nBy Al ", "(Editing by "]
)
def test_long_and_hostile_text_is_read_up_to_the_limit(stocks, filler):
    # Any quadratic step would take minutes here.
    body = filler * (60_000 // len(filler))
    assert "NVDA" in stocks("Nvidia", body)


def test_text_past_the_limit_is_not_read(stocks):
    assert stocks("", "x" * (MAX_CHARACTERS - 8) + " Nvidia Boeing") == {"NVDA"}


def test_a_saved_linker_links_alike_and_loads_without_torch_or_wordfreq(linker, graph, tmp_path):
    linker.save(tmp_path)
    graph.save(tmp_path)
    news = [News("n", 0.0, "Ford recalls trucks", "建行與比亞迪簽約")]
    assert Linker.load(tmp_path, graph).link(news) == linker.link(news)
    script = (
        "import sys, pathlib; from models.graph.core import CoreGraph;"
        "from models.news.linking.linker import Linker;"
        "folder = pathlib.Path(sys.argv[1]); Linker.load(folder, CoreGraph.load(folder));"
        "print(*{'torch', 'gensim', 'wordfreq'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == ""


def test_a_stored_linker_takes_a_new_version_when_the_rules_change(linker, graph, tmp_path, monkeypatch):
    linker.save(tmp_path)
    assert Linker.load(tmp_path, graph).version == linker.version
    assert {"context.py", "salience.py", "symbols.py"} <= {path.name for path in SOURCES}
    monkeypatch.setattr("models.news.linking.linker.rules_digest", lambda: "upgraded")
    assert Linker.load(tmp_path, graph).version != linker.version


def test_an_unknown_format_is_refused(graph, tmp_path):
    (tmp_path / "linker.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        Linker.load(tmp_path, graph)
