import pytest

from models.embedding.settings import EmbeddingSettings
from models.events.types import Log, Rule
from models.graph.core import CoreGraph
from models.graph.master import Master, Relation, Security
from models.ranking.settings import FeedSettings
from models.training import fit
from models.users.controls import Controls
from tests.models.planted import HOUR, NOON, SYMBOLS, Desk, article, linker, one_each
from tickerfeed.sample import simulated_master

# A window of at most 160 articles is scored whole. A larger one goes through the candidate stage.
crowds = pytest.mark.parametrize("crowd", [20, 2000])
WORDY = " ".join(f"{a}{b}word" for a in "abcdefg" for b in "abcdefg")


def burst(count, *symbols):
    return [article(f"burst {i}", symbols[i % len(symbols)], at=NOON - i) for i in range(count)]


@crowds
def test_within_a_day_a_holding_leads_and_then_its_industry(crowd):
    morning = NOON - 23 * HOUR
    desk = Desk(
        article("held", "CHIPA", at=morning),
        article("peer", "CHIPB", at=morning + 1),
        *burst(crowd, "OILA", "FOODA"),
    )
    desk.trade("ann", "CHIPA")
    for reader in range(20):
        desk.read(f"reader {reader}", "burst 0")
    assert desk.ids("ann")[:3] == ["held", "peer", "burst 0"]


@crowds
def test_every_holding_surfaces_though_strategy_3_trims_it(crowd):
    banks = ["BANKA", "BANKB", "BANKC", "BANKD"]
    desk = Desk(article("chip", "CHIPA", at=NOON - 70 * HOUR), *burst(crowd, *banks))
    desk.trade("ann", *banks * 9, "CHIPA")
    assert "chip" in desk.ids("ann")


def test_fresh_news_surfaces_on_any_of_hundreds_of_holdings():
    master = simulated_master(400)
    symbols = [security.symbol for security in master.securities]
    wide = fit(CoreGraph.build(master), linker(), Log(), EmbeddingSettings(dim=16, walks=1), FeedSettings())
    held, others = symbols[:200], symbols[200:]
    desk = Desk(
        *(article(symbol, symbol, at=NOON - 60 * HOUR) for symbol in held), *burst(60, *others), using=wide
    )
    desk.trade("ann", *held)
    for symbol in held[::20]:
        desk.publish(article("fresh", symbol, at=NOON - 600, updated_at=held.index(symbol) + 1.0))
        assert "fresh" in desk.ids("ann")


def test_a_stock_in_two_industries_gets_news_of_both():
    pairs = {"BOTH": "Autos", "AUTO": "Autos", "CELL": "Cells", "OIL": "Oil"}
    master = Master(
        [Security(symbol, symbol, industry=(name,)) for symbol, name in pairs.items()],
        [Relation("stock:BOTH", "in_industry", "industry:Cells", 1.0)],
    )
    small = fit(CoreGraph.build(master), linker(), Log(), EmbeddingSettings(dim=16), FeedSettings())
    desk = Desk(*(article(symbol, symbol) for symbol in ("AUTO", "CELL", "OIL")), using=small)
    desk.trade("ann", "BOTH")
    assert [(id_, item.reason.kind) for id_, item in desk.items("ann").items()][:2] == [
        ("AUTO", "industry"),
        ("CELL", "industry"),
    ]


@crowds
def test_one_stock_does_not_fill_a_feed(crowd):
    desk = Desk(
        *(article(symbol, symbol, at=NOON - 60 * HOUR) for symbol in SYMBOLS[6:]), *burst(crowd, "BANKA")
    )
    desk.trade("ann", "BANKA")
    for user in ("ann", "stranger"):
        assert sum(id_.startswith("burst") for id_ in desk.ids(user)) == 6


@crowds
def test_one_stock_fills_it_when_there_is_nothing_else(crowd):
    assert len(Desk(*burst(crowd, "BANKA")).ids("ann")) == 10


def test_a_long_feed_is_filled():
    assert len(Desk(*burst(2000, *SYMBOLS), size=100).ids("ann")) == 100


def test_a_flood_of_copies_does_not_empty_a_feed():
    copies = [
        article(f"copy {i}", title="Markets close higher on rate hopes", at=NOON - i) for i in range(300)
    ]
    desk = Desk(*one_each(NOON - 60 * HOUR), *copies)
    assert [id_.startswith("copy") for id_ in desk.ids("ann")] == [True] + [False] * 9


def test_a_heavy_reader_gets_what_is_left():
    desk = Desk(*burst(600, *SYMBOLS))
    desk.read("ann", *(f"burst {i}" for i in range(597)))
    assert sorted(desk.ids("ann")) == ["burst 597", "burst 598", "burst 599"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Banka raises its dividend by 12%", "UPDATE: BANKA RAISES ITS DIVIDEND BY 12%", True),
        (
            "Banka raises its quarterly dividend after strong results",
            "Banka lifts quarterly dividend after strong results",
            True,
        ),
        ("宁德时代发布新一代钠离子电池", "快讯：宁德时代发布新一代钠离子电池产品", True),
        ("Banka reports profit for quarter 1", "Banka reports profit for quarter 2", False),
        ("Banka raises its dividend", "Banka names a new chief executive", False),
        ("Banka raises its quarterly dividend", "Banka cuts its quarterly dividend", False),
        ("宁德时代控股股东拟增持公司股份", "宁德时代控股股东拟减持公司股份", False),
        ("🙂", "🙃", False),
    ],
)
def test_copies_and_light_rewrites_collapse(first, second, same):
    desk = Desk(article("a", "BANKA", title=first), article("b", "BANKA", title=second))
    assert len(desk.ids("ann")) == (1 if same else 2)


@pytest.mark.parametrize("opening", [f'<div style="{WORDY}"><p>', f"{WORDY}. "])
def test_a_providers_boilerplate_does_not_make_two_stories_one(opening):
    titles = {"a": "Oil falls on supply", "b": "Fed holds rates"}
    assert (
        len(
            Desk(*(article(id_, title=title, body=opening + title) for id_, title in titles.items())).ids(
                "ann"
            )
        )
        == 2
    )


def test_the_same_body_under_a_reworded_headline_is_one_story():
    copies = (
        article("a", title="Fed holds rates again", body=WORDY),
        article("b", title="Rates on hold, says Fed", body=f"<p>{WORDY}"),
    )
    assert len(Desk(*copies).ids("ann")) == 1


def versions():
    titles = {"first": "Banka cuts its forecast", "update": "UPDATE 1-Banka cuts its forecast, shares fall"}
    return [article(id_, "BANKA", title=titles[id_], at=NOON + n - 9) for n, id_ in enumerate(titles)]


def test_the_latest_version_takes_the_place_that_the_first_had_won():
    desk = Desk(*one_each(), *versions())
    for reader in range(30):
        desk.read(f"u{reader}", "first")
    ids = desk.ids("ann")
    assert ids[0] == "update"
    assert "first" not in ids


def test_a_mere_copy_does_not_displace_the_original_that_people_read():
    titles = {"original": "Banka cuts its forecast", "copy": "BANKA CUTS FORECAST"}
    desk = Desk(*(article(id_, "BANKA", title=titles[id_], at=NOON + n - 9) for n, id_ in enumerate(titles)))
    for reader in range(30):
        desk.read(f"u{reader}", "original")
    assert desk.ids("ann") == ["original"]


def test_the_version_before_is_shown_if_the_latest_is_withdrawn():
    desk = Desk(*versions(), controls=Controls([Rule("retract", "update", NOON)]))
    assert desk.ids("ann") == ["first"]


def test_a_version_that_a_filter_bars_is_passed_over():
    desk = Desk(*versions())
    desk.read("ann", "update")
    assert (desk.ids("ann"), desk.ids("bo")) == (["first"], ["update"])


def test_a_takeover_outranks_newer_trivia_on_the_same_holding():
    takeover = article("takeover", "BANKA", at=NOON - 6 * HOUR, importance=0.88)
    desk = Desk(*one_each(), takeover, article("fair", "BANKA", importance=0.04))
    desk.trade("ann", "BANKA")
    assert desk.ids("ann")[0] == "takeover"


def test_a_rewrite_days_later_is_a_new_story():
    first = article("a", "BANKA", title="Banka shares climb in early trading", at=NOON - 60 * HOUR)
    assert len(Desk(first, article("b", "BANKA", title="Banka shares climb in late trading")).ids("ann")) == 2


def test_the_same_words_about_another_stock_are_another_story():
    title = "announces a share buyback and raises its outlook"
    assert (
        len(
            Desk(
                article("a", "BANKA", title=f"Banka {title}"), article("b", "OILA", title=f"Oila {title}")
            ).ids("ann")
        )
        == 2
    )


def test_a_copy_of_a_story_that_was_read_is_left_out():
    desk = Desk(*one_each(), *(article(id_, "BANKA", title="Banka raises its dividend") for id_ in "ab"))
    desk.read("ann", "a")
    assert "b" not in desk.ids("ann")


def test_recent_interest_outweighs_old():
    desk = Desk(*one_each())
    desk.trade("ann", "OILA", side="watch", at=NOON - 2000 * HOUR)
    desk.trade("ann", "CHIPA", side="watch")
    desk.trade("bo", "CHIPA", side="watch", at=NOON - 2000 * HOUR)
    desk.trade("bo", "OILA", side="watch")
    assert (desk.ids("ann")[0], desk.ids("bo")[0]) == ("CHIPA", "OILA")


def test_a_bot_does_not_own_the_trending_list():
    desk = Desk(*one_each(), *burst(500, "OILA"), ranker="trending", size=100)
    desk.read("bot", *["BANKA"] * 1000, *(f"burst {i}" for i in range(500)))
    for reader in ("ann", "bo"):
        desk.read(reader, "FOODA")
    items = list(desk.items("cy").values())
    assert items[0].article_id == "FOODA"
    assert sum(item.score > 0.5 for item in items) <= 61


def test_a_holding_is_found_among_any_number_of_subjects_also_after_rows_have_moved():
    wide = [article(f"wide {n}", *SYMBOLS[n : n + 20], at=NOON - 40 * HOUR) for n in (0, 16)]
    desk = Desk(*wide)
    desk.trade("ann", SYMBOLS[-1])
    for batch in range(3):
        desk.publish(*(article(f"newer {batch} {n}") for n in range(300)))
        assert desk.ids("ann")[0] == "wide 16"
    assert desk.items("ann")["wide 16"].reason.path == [f"stock:{SYMBOLS[-1]}"]
    assert len(desk.engine.story("wide 16").stocks) == 20
