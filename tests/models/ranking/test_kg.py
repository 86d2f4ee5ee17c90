import pytest

from models.events.types import Article
from models.ranking.scoring.baselines import kg
from models.ranking.scoring.baselines.kg_tags import TagVectors, text_rank
from tests.models.planted import HOUR, NOON, Desk, article, one_each

NAMES = [f"{name}{variant}" for name in kg.METHODS for variant in ("", "-no-graph")]


def scores(desk, user):
    return {id_: item.score for id_, item in desk.items(user).items()}


def test_text_rank_puts_the_word_that_meets_most_others_first():
    ranks = text_rank(list("abcdXefghXijklXmnop"))
    assert max(ranks, key=ranks.get) == "X"
    assert sum(ranks.values()) == pytest.approx(len(ranks))
    assert text_rank([]) == {}


def test_a_tag_decays_with_its_distance_in_the_graph():
    stories = [article(symbol, symbol) for symbol in ("BANKA", "BANKB", "INSRA", "OILA")]
    spread = TagVectors(Desk().engine.index, use_graph=True).of_articles(stories)
    itself, industry, sector, unrelated = (spread @ spread.T).toarray()[0]
    assert itself == pytest.approx(1) and itself > industry > sector > unrelated == 0

    plain = TagVectors(Desk().engine.index, use_graph=False).of_articles(stories)
    assert (plain @ plain.T).toarray()[0, 1:].tolist() == [0, 0, 0]


@pytest.mark.parametrize("method", ["kg-content", "kg-item"])
def test_only_the_graph_leads_from_a_stock_to_its_industry(method):
    with_graph, without = Desk(*one_each(), ranker=method), Desk(*one_each(), ranker=f"{method}-no-graph")
    for desk in (with_graph, without):
        desk.read("reader", "CHIPA")
        desk.trade("trader", "OILA")
    assert sorted(with_graph.ids("reader")[:5]) == ["CHIPB", "CHIPC", "CHIPD", "CHIPE", "CHIPF"]
    assert not any(scores(without, "reader").values())
    assert with_graph.ids("trader")[0] == without.ids("trader")[0] == "OILA"


@pytest.mark.parametrize("name", [name for name in NAMES if "user" not in name])
@pytest.mark.parametrize(
    "titles",
    [
        ("The price of lithium is falling", "Lithium glut deepens", "The end of the strike is near"),
        ("碳酸锂价格继续下跌", "碳酸锂库存创新高", "港口罢工宣告结束"),
    ],
)
def test_keywords_relate_stories_that_name_no_entity(name, titles):
    read, alike, other = titles
    desk = Desk(article("read", title=read), article("alike", title=alike), ranker=name)
    desk.publish(article("newer", title=other, at=NOON + 60))
    desk.read("reader", "read")
    assert desk.ids("reader") == ["alike", "newer"]
    assert scores(desk, "reader")["newer"] == 0


def test_an_item_votes_only_for_its_nearest(monkeypatch):
    monkeypatch.setattr(kg, "NEIGHBOURS", 5)
    items, content = Desk(*one_each(), ranker="kg-item"), Desk(*one_each(), ranker="kg-content")
    for desk in (items, content):
        desk.read("reader", "BANKA")
    assert sum(score > 0 for score in scores(items, "reader").values()) == 5
    assert all(score > 0 for score in scores(content, "reader").values())


def crowd(name, own_read):
    """Bank readers go on to OILA and chip readers, who are more, to FOODA."""
    desk = Desk(*one_each(), ranker=name)
    for user, (first, then) in enumerate([("BANKA", "OILA")] * 3 + [("CHIPA", "FOODA")] * 6):
        desk.read(f"peer{user}", first, at=NOON + 60)
        desk.read(f"peer{user}", then, at=NOON + 120)
    desk.read("reader", own_read, at=NOON + 180)
    return scores(desk, "reader")


@pytest.mark.parametrize("name", ["kg-user", "kg-user-no-graph"])
def test_similar_readers_lead_to_a_story_unlike_anything_read(name):
    found = crowd(name, "BANKA")
    assert next(iter(found)) == "OILA"
    assert found["OILA"] > 0 == found.get("FOODA", 0)


def test_the_graph_finds_similar_readers_with_no_read_in_common():
    assert crowd("kg-user", "BANKB")["OILA"] > crowd("kg-user-no-graph", "BANKB").get("OILA", 0) + 0.3


@pytest.mark.parametrize("name", NAMES)
def test_with_nothing_to_go_on_the_newest_come_first(name):
    desk = Desk(ranker=name)
    desk.trade("trader", "BANKA")
    assert desk.ids("trader") == []
    desk.publish(article("old", "OILA", at=NOON - HOUR), Article("new", NOON, ""))
    desk.read("lost", "never published")
    assert desk.ids("unknown") == desk.ids("lost") == desk.ids("trader") == ["new", "old"]


def test_a_correction_is_tagged_again():
    desk = Desk(article("story", "OILA"), article("other", "INSRA"), ranker="kg-content")
    desk.trade("trader", "BANKA")
    assert desk.ids("trader")[0] == "other"
    desk.publish(article("story", "BANKA", updated_at=NOON + 60))
    assert desk.ids("trader")[0] == "story"
