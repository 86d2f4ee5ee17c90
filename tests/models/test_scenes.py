"""The four scenes that graph vectors are for. The pure cosine ranker shows that the vectors do the work."""

import pytest

from models.embedding.settings import EmbeddingSettings
from models.events.types import Log, Trade
from models.ranking.settings import FeedSettings
from models.training import fit
from tests.models.planted import GREEN, NOON, Desk, article, graph, linker, one_each

both = pytest.mark.parametrize("ranker", ["innr", "default"])


@both
def test_a_reader_gets_news_on_another_company_in_the_industry(ranker):
    desk = Desk(*one_each(), ranker=ranker)
    desk.read("ann", "CHIPA")
    assert all(id_.startswith("CHIP") for id_ in desk.ids("ann")[:3])
    assert "CHIPA" not in desk.ids("ann")


@both
def test_a_user_with_trades_and_no_clicks_gets_news(ranker):
    desk = Desk(*one_each(), ranker=ranker)
    desk.trade("bo", "OILA")
    first, *next_three = desk.ids("bo")[:4]
    assert first == "OILA"
    assert all(id_.startswith("OIL") for id_ in next_three)


@both
def test_an_unread_article_reaches_readers_of_its_concept(ranker):
    others = [one for one in one_each() if one.id not in GREEN]
    desk = Desk(article("read", "concept:Green"), article("unread", "FOODF"), *others, ranker=ranker)
    desk.read("cy", "read")
    assert desk.ids("cy")[0] == "unread"


@pytest.mark.parametrize("seen_in_training", [False, True])
def test_users_who_share_only_a_sector_come_out_similar(seen_in_training):
    holdings = {"banks": "BANKA", "insurers": "INSRB", "chips": "CHIPA", "oil": "OILA"}
    trades = [Trade(user, symbol, "buy", NOON, user) for user, symbol in holdings.items()]
    log, margins = Log(trades=trades if seen_in_training else []), []
    for seed in range(16):  # Such users are six steps apart: one run's margin varies by about 0.1.
        desk = Desk(
            using=fit(graph(), linker(), log, EmbeddingSettings(), FeedSettings(), threads=1, seed=seed)
        )
        desk.publish(*trades)
        users = desk.users(list(holdings))
        banks, insurers, chips, oil = users.vectors
        assert (users.learned >= 0).all() == seen_in_training
        margins.append(banks @ insurers - max(banks @ chips, banks @ oil))
    assert sum(margins) / len(margins) > 0.05
