import pytest

from tests.models.planted import HOUR, NOON, SYMBOLS, Desk, article, one_each

# A window of at most 160 articles is scored whole. A larger one goes through the candidate stage.
crowds = pytest.mark.parametrize("crowd", [20, 2000])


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
        ("🙂", "🙃", False),
    ],
)
def test_copies_and_light_rewrites_collapse(first, second, same):
    desk = Desk(article("a", "BANKA", title=first), article("b", "BANKA", title=second))
    assert len(desk.ids("ann")) == (1 if same else 2)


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
