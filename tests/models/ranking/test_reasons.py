import random
from itertools import pairwise

import pytest

from tests.models.planted import SYMBOLS, Desk, article, graph


@pytest.mark.parametrize(
    ("holding", "subject", "kind", "text"),
    [
        ("CHIPA", "CHIPA", "holding", "You hold Chipa Corp"),
        ("CHIPA", ("CHIPA", 0.2), "holding", "You hold Chipa Corp, which this touches on"),
        ("CHIPA", "industry:Chips", "industry", "You hold Chipa Corp; this is about its industry, Chips"),
        ("CHIPA", "CHIPB", "industry", "You hold Chipa Corp; this is about Chipb Corp, also in Chips"),
        ("CHIPA", "SOFTA", "industry", "You hold Chipa Corp; this is about Softa Corp, also in Technology"),
        ("OILF", "concept:Green", "concept", "You hold Oilf Corp; this is about its theme, Green"),
        (
            "FOODE",
            "CHIPE",
            "related",
            "You hold Foode Corp; this is about Chipe Corp (Chipe Corp supplies Foode Corp)",
        ),
        ("CHIPA", "OILA", "latest", "Recent news"),
    ],
)
def test_wording(holding, subject, kind, text):
    desk = Desk(article("a", subject))
    desk.trade("ann", holding)
    reason = desk.items("ann")["a"].reason
    assert (reason.kind, reason.text) == (kind, text)


def test_a_stock_that_was_sold_is_not_said_to_be_held_or_followed():
    desk = Desk(article("a", "OILA"))
    desk.trade("ann", "OILA")
    desk.trade("ann", "OILA", side="sell", at=desk.now + 1)
    assert desk.items("ann")["a"].reason.text == "You traded Oila Corp"


def test_what_others_read():
    desk = Desk(*map(article, ("a", "beside", "busy")))
    desk.read("bo", "a", "beside")
    desk.read("ann", "a")
    for reader in ("cy", "di"):
        desk.read(reader, "busy")
    assert {id_: item.reason.kind for id_, item in desk.items("ann").items()} == {
        "beside": "co-read",
        "busy": "trending",
    }


def test_every_path_runs_along_edges_from_the_user_to_the_article():
    rng, ids = random.Random(0), graph().ids
    edges = {frozenset((ids[a], ids[b])) for a, b in zip(graph().sources, graph().targets, strict=True)}
    news = {f"n{i}": article(f"n{i}", *rng.sample(ids, 2)) for i in range(100)}
    desk, paths = Desk(*news.values(), size=50), 0
    for user in map(str, range(50)):
        held, read = rng.choice(SYMBOLS), rng.choice(list(news))
        desk.trade(user, held)
        desk.read(user, read)
        for id_, item in desk.items(user).items():
            if path := item.reason.path:
                paths += 1
                assert path[0] in (
                    [f"stock:{held}"] if "You hold" in item.reason.text else news[read].entities
                )
                assert path[-1] in news[id_].entities
                assert all(frozenset(step) in edges for step in pairwise(path))
    assert paths > 500


def test_a_story_on_a_peer_is_said_to_be_about_the_peer_even_if_it_names_their_industry():
    desk = Desk(article("peer", ("OILB", 0.9), ("industry:Oil", 0.6)))
    desk.trade("ann", "OILA")
    assert desk.items("ann")["peer"].reason.text == "You hold Oila Corp; this is about Oilb Corp, also in Oil"
