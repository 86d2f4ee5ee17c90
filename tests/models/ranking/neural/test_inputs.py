from models.events.types import Article, Click, Log, Trade
from models.graph.core import CoreGraph
from models.graph.master import Master, Security
from models.ranking.scoring.neural.impressions import impressions_of
from models.ranking.scoring.neural.texts import TextEncoder
from models.ranking.scoring.neural.words import Vocabulary, words_of
from tests.models.ranking.neural.planted import FEED, every_clue, planted_log


def test_an_impression_holds_only_the_past_and_live_unread_negatives():
    log = planted_log(every_clue)
    impressions = list(impressions_of(log, FEED.window, 4, 2))
    assert len(impressions) > 0.98 * len(log.clicks)
    for (user, history, _, [clicked, *others]), at, _ in impressions:
        earlier = [click.article_id for click in log.clicks if click.user_id == user and click.at < at]
        assert [article.id for article in history] == earlier
        assert all(0 <= at - other.published_at < FEED.window for other in others)
        assert not {other.id for other in others} & {clicked.id, *earlier}


def test_only_first_reads_of_live_articles_are_examples():
    articles = [Article("old", 0.0, ""), *(Article(name, 100.0, "") for name in "abc")]
    trades = [Trade("u", symbol, "buy", at, "") for symbol, at in [("X", 1), ("Y", 2), ("X", 3), ("Z", 115)]]
    clicks = [Click("u", name, 110.0 + n, "") for n, name in enumerate(["old", "unknown", "a", "a"])]
    [(request, _, _)] = impressions_of(Log(articles, trades, clicks), 50, 4, 2)
    assert (request.history, request.stocks) == (articles[:1], ["stock:Y", "stock:X"])
    assert request.candidates[0].id == "a"
    assert {other.id for other in request.candidates[1:]} == {"b", "c"}


def test_words_are_split_in_chinese_and_english():
    assert words_of("茅台Q3营收 up ５%, <p>$AAPL's</p> Ações") == [
        *"茅台",
        "q3",
        *"营收",
        "up",
        "5",
        "aapl",
        "s",
        "acoes",
    ]


def test_entities_are_aligned_with_the_words_that_name_them():
    securities = [
        Security("600519.SH", "贵州茅台"),
        Security("BAC", "Bank of America Corp"),
        Security("F", "Ford"),
    ]
    graph = CoreGraph.build(Master(securities))
    moutai, bank, ford = (graph.index[f"stock:{security.symbol}"] + 1 for security in securities)
    entities = {f"stock:{security.symbol}": 1.0 for security in securities}
    articles = [
        Article("a", 0.0, "贵金属 Bank of America likes $F", entities=entities),
        Article("b", 0.0, "看好贵州茅台", entities={"stock:600519.SH": 1.0}),
    ]
    named = TextEncoder(Vocabulary([]), graph).texts(articles).named
    assert named[0, :10].tolist() == [0, 0, 0, bank, bank, bank, 0, ford, moutai, 0]
    assert named[1, :7].tolist() == [0, 0, *[moutai] * 4, 0]
