import json
import random
import subprocess
import sys

import pytest
from msgspec.structs import replace

from models.errors import InputError
from models.events.types import News
from models.graph.core import CoreGraph
from models.graph.master import Master, Security
from models.news.linking.linker import Linker
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.news.linking.unknown import UnknownCompany, unknown_companies

QUICK = LinkingSettings(tagger_tokens=20_000)
NO_TAGGER = LinkingSettings(tagger=False)
DAY = 86400.0

COMPANIES = ["Microsoft", "Nvidia", "Boeing", "Citigroup", "Salesforce", "General Motors", "Morgan Stanley"]
PEOPLE = ["Anna Berg", "Okafor", "Lindqvist", "Marta Silva", "Tanaka"]
ON_COMPANIES = [
    "Shares of {} rose {} percent",
    "{} posts profit of {} million",
    "Funds sold {} stock in week {}",
]
ON_PEOPLE = ["Voters met {} on day {}", "Rain kept {} indoors for {} hours"]


def headlines(*titles, at=0.0, tickers=()):
    return [News(f"n{number}", at, title, tickers=tickers) for number, title in enumerate(titles)]


@pytest.fixture(scope="module")
def news():
    chance = random.Random(0)
    kinds = [(ON_COMPANIES, COMPANIES), (ON_PEOPLE, PEOPLE)] * 400
    return headlines(
        *(chance.choice(forms).format(chance.choice(names), n) for n, (forms, names) in enumerate(kinds))
    )


@pytest.fixture(scope="module")
def tagged(graph, news):
    return train_linker(graph, news, QUICK, threads=1)


def test_without_news_there_is_no_tagger_and_the_summary_says_why(graph, linker, news):
    assert (linker.summary["tagger"], linker.tagger) == (False, None)
    assert "no news" in linker.summary["note"]
    assert "5 sentences name a company" in train_linker(graph, news[:10], QUICK).summary["note"]


def test_the_tagger_learns_contexts_and_reports_companies_that_the_graph_lacks(tagged):
    fresh = headlines(
        "Shares of Zorblax rose 3 percent",
        "Zorblax posts profit of 5 million",
        "Funds sold Quuxon stock in week 2",
        "Voters met Grimwald on day 3",
        "Shares of Boeing rose 3 percent",
    )
    assert tagged.summary["tagger"]
    assert unknown_companies(tagged, fresh) == [
        UnknownCompany("Zorblax", 2, "n1"),
        UnknownCompany("Quuxon", 1, "n2"),
    ]
    assert tagged.link(fresh)[0].entities == {}


def test_the_tagger_is_silent_on_a_language_it_was_not_taught(tagged):
    assert tagged.mentions(headlines("", "🚀", "Акции Газпрома выросли")) == [[], [], []]


def test_a_story_is_tagged_alike_alone_in_a_batch_and_after_loading(graph, tagged, news, tmp_path):
    stories = [*headlines("Funds sold Quuxon stock in week 2 " * 5, "Shares of Zorblax rose"), *news[:20]]
    together = tagged.mentions(stories)
    assert together == [tagged.mentions([story])[0] for story in stories]
    tagged.save(tmp_path)
    loaded = Linker.load(tmp_path, graph)
    assert (loaded.mentions(stories), loaded.version) == (together, tagged.version)


def test_a_worker_tags_without_torch_and_without_telemetry(graph, tagged, tmp_path):
    tagged.save(tmp_path)
    graph.save(tmp_path)
    script = (
        "import os, sys, pathlib; from models.graph.core import CoreGraph;"
        "from models.news.linking.linker import Linker;"
        "folder = pathlib.Path(sys.argv[1]); linker = Linker.load(folder, CoreGraph.load(folder));"
        "print(len(linker.tagger.tag(['Shares of Zorblax rose'])[0]), 'torch' in sys.modules,"
        "os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "1 False 1\n"


def test_linking_tags_fewer_sentences_and_gives_the_same_articles(tagged):
    body = "Voters met Okafor on day 3\nFunds sold Delta stock in week 2\nRain kept Ford indoors\nSnap rose"
    stories = [News("n", 0.0, title, body) for title in ("Shares of Zorblax rose 3 percent", "Boeing gains")]
    assert tagged.link(stories) == list(map(tagged.article, tagged.analyse(stories)))
    [whole], [part] = (tagged.tagger.tag([body], places) for places in (None, [[0]]))
    assert whole != part == []


def test_one_thread_repeats_exactly(graph, news, tagged):
    assert train_linker(graph, news, QUICK, threads=1).version == tagged.version


def test_an_ordinary_night_keeps_the_tagger_and_the_version(graph, news, tagged):
    tonight = train_linker(graph, news + headlines("Boeing posts profit", at=DAY), QUICK, previous=tagged)
    assert tonight.tagger is tagged.tagger
    assert tonight.version == tagged.version


def test_a_new_listing_takes_effect_without_retraining(graph, news, tagged, stocks):
    grown = CoreGraph.build(Master([*graph.master.securities, Security("ZBX", "Zorblax Inc.")]))
    tonight = train_linker(grown, news, QUICK, previous=tagged)
    assert tonight.tagger is tagged.tagger
    assert tonight.version != tagged.version
    assert stocks("Zorblax gains", linker=tonight) == {"ZBX"}


def test_it_learns_again_when_the_news_has_grown_or_moved_on(news, tagged):
    def holds(stories, settings=QUICK):
        return tagged.record.is_current(stories, tagged.record.stocks, [], settings)

    assert holds(news)
    assert not holds(news * 2)
    assert not holds([replace(story, published_at=31 * DAY) for story in news])
    assert not holds(news, NO_TAGGER)


def test_labels_teach_what_the_master_cannot_and_are_kept(graph, tmp_path):
    chance = random.Random(0)
    rows = []
    for number in range(320):
        name = "".join(chance.sample("华泰恒瑞鑫源盛达", 2)) + "商行"
        rows.append({"title": f"第{number}期", "body": f"顾客在{name}排队", "gold_spans": []})
        start = len(rows[-1]["title"]) + 4
        rows[-1]["gold_spans"].append([start, start + 4, "company"])
    path = tmp_path / "labelled.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    taught = train_linker(graph, [], QUICK, labelled=path, threads=1)
    [[mention]] = taught.mentions(headlines("顾客在金龙商行排队"))
    assert (mention.text, mention.kind, mention.entity) == ("金龙商行", "company", None)

    taught.save(tmp_path / "model")
    loaded = Linker.load(tmp_path / "model", graph)
    assert loaded.tagger.digest() == taught.tagger.digest()
    assert loaded.mentions(headlines("顾客在金龙商行排队", "")) == [[mention], []]

    later = train_linker(graph, headlines("Boeing gains"), NO_TAGGER, previous=taught)
    assert later.record.labelled == taught.record.labelled != []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "truncated"),
        ('{"title": "a"}', "gold_spans"),
        ('{"title": "a", "gold_spans": [[0, 9, "company"]]}', "span"),
    ],
)
def test_a_bad_label_names_its_line(graph, tmp_path, line, cause):
    path = tmp_path / "labelled.jsonl"
    path.write_text(f'{{"title": "fine", "gold_spans": []}}\n{line}\n')
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        train_linker(graph, [], QUICK, labelled=path)


def test_labels_that_name_no_known_kind_are_refused(graph, tmp_path):
    path = tmp_path / "labelled.jsonl"
    path.write_text('{"title": "Acme", "gold_spans": [[0, 4, "firm"]]}')
    with pytest.raises(InputError, match="no span is labelled company"):
        train_linker(graph, [], QUICK, labelled=path)


def test_nicknames_are_learned_from_the_codes_beside_them(graph, stocks):
    news = headlines(
        "Alphabet Inc. reports", *(f"{how} Google (GOOGL) rose" for how in ("Why", "How", "and"))
    )
    news += headlines("迪王(002594)涨停", "迪王(002594)公告", "快讯：迪王(002594)走强")
    learned = train_linker(graph, news, NO_TAGGER)
    assert stocks("Google与迪王宣布合作") == set()
    assert stocks("Google与迪王宣布合作", linker=learned) == {"GOOG", "GOOGL", "002594.SZ"}


def test_a_symbol_that_meant_another_company_teaches_no_nickname(graph, stocks):
    learned = train_linker(graph, headlines(*["Nowcorp (NYSE:NOW) rose"] * 5), NO_TAGGER)
    assert stocks("Nowcorp reports a loss", linker=learned) == set()


def test_the_news_shows_which_doubtful_names_to_trust(graph, stocks):
    news = headlines(*["A long week for Delta"] * 20, tickers=("DAL",))
    news += headlines(*["Apple in the orchard"] * 20, tickers=("F",))
    learned = train_linker(graph, news, NO_TAGGER)
    assert stocks("Apple and the week for Delta") == {"AAPL"}
    assert stocks("Apple and the week for Delta", linker=learned) == {"DAL"}
