import json
from pathlib import Path

import numpy as np
import pytest

from batch.settings import BatchSettings
from batch.training.gate import Gate
from models.embedding.adjacency import adjacency
from models.embedding.related import RelatedStocks
from models.embedding.settings import EmbeddingSettings
from models.events.types import Article, Log
from models.graph.common_ground import NOTHING_DIRECT
from models.graph.core import CoreGraph
from models.graph.master import Fund, Master, Relation, Security
from models.graph.prices import Prices
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.settings import FeedSettings
from models.registry.registry import Registry
from models.training import fit
from tests.harness import Site

# One industry, in which only the evidence tells four groups of eight apart.
SYMBOLS = [f"{group}{member}" for group in "ABCD" for member in "STUVWXYZ"]
MASTER = Master([Security(symbol, f"Firm {symbol}", industry=("Makers",)) for symbol in SYMBOLS])


@pytest.fixture(scope="module")
def train():
    linker = train_linker(CoreGraph.build(MASTER), [], LinkingSettings(tagger=False))

    def train(master=MASTER, prices=None, stories=()):
        articles = [
            Article(str(n), n * 3600.0, "", entities={f"stock:{symbol}": 1.0 for symbol in symbols})
            for n, symbols in enumerate(stories)
        ]
        graph, settings = CoreGraph.build(master, prices), EmbeddingSettings(dim=32, length=40, walks=20)
        return fit(graph, linker, Log(articles), settings, FeedSettings(), threads=1)

    return train


def prices_of(symbols):
    """Each run of eight symbols shares a factor."""
    random = np.random.default_rng(0)
    returns = 0.01 * (random.normal(size=(120, 4)).repeat(8, axis=1) + random.normal(size=(120, 32)))
    closes = np.exp(returns.cumsum(axis=0)).astype(np.float32)
    return Prices.from_closes(np.datetime64("2024-01-01") + np.arange(120), list(symbols), closes)


def share_in_own_group(model):
    stocks = RelatedStocks(model.graph, model.space)
    return np.mean([other.symbol[0] == symbol[0] for symbol in SYMBOLS for other in stocks.of(symbol, 3)])


def reasons(model, symbol):
    return {each.symbol: each.reason for each in RelatedStocks(model.graph, model.space).of(symbol, 100)}


def test_with_no_evidence_the_groups_are_not_found(train):
    assert share_in_own_group(train()) < 0.5


def test_prices_find_them(train):
    model = train(prices=prices_of(SYMBOLS))
    assert share_in_own_group(model) > 0.95
    assert reasons(model, "AS")["AT"].startswith("Both are in Makers. Their prices move together (corr")
    assert reasons(model, "AS")["BT"] == "Both are in Makers"


def test_co_mentions_find_them_among_listicles(train):
    random = np.random.default_rng(0)
    pairs = [random.choice(SYMBOLS[n % 4 * 8 :][:8], 2, replace=False) for n in range(200)]
    listicles = [random.choice(SYMBOLS, 25, replace=False) for _ in range(200)]
    assert share_in_own_group(train(stories=pairs + listicles)) > 0.9


def test_narrow_funds_find_them(train):
    funds = [Fund(f"FUND{g}", "", {each: 1 / 8 for each in SYMBOLS if each[0] == g}) for g in "ABCD"]
    model = train(MASTER.with_funds(funds))
    assert share_in_own_group(model) > 0.9 and "FUNDA" not in reasons(model, "AS")
    assert reasons(model, "FUNDA")["AS"] == "Firm AS is 12% of FUNDA"


def test_each_reason_is_a_fact(train):
    listed = [Security("TSM", "TSMC"), Security("2330.TW", "TSMC"), Security("KO", "Coke")]
    listed += [Security("NVDA", "Nvidia", concepts=("AI",)), Security("MSFT", "Microsoft", concepts=("AI",))]
    master = Master(listed, [Relation("stock:TSM", "supplies", "stock:NVDA")])
    model = train(master, stories=[("NVDA", "KO")] * 30)
    assert reasons(model, "TSM")["2330.TW"] == "Another listing of the same company"
    assert reasons(model, "MSFT")["TSM"] == NOTHING_DIRECT
    expected = {
        "TSM": "TSMC supplies Nvidia",
        "MSFT": "Both have the theme AI",
        "KO": "Named together in the news on 2 days",
    }
    assert expected.items() <= reasons(model, "NVDA").items()


def test_the_gate_refuses_garbled_prices(train):
    gate = Gate(train(prices=prices_of(SYMBOLS)), FeedSettings(), BatchSettings())
    garbled = prices_of(np.random.default_rng(0).permutation(SYMBOLS).tolist())
    assert gate.judge(MASTER, Log(), lambda _: train(prices=garbled)).failed_check == "neighbours"
    verdict = gate.judge(MASTER, Log(), lambda _: train(prices=prices_of(SYMBOLS)))
    assert verdict.model and verdict.scores["neighbours"] > 0.3


def test_an_edge_may_weigh_differently_each_way():
    graph = adjacency(3, np.int32([0, 1]), np.int32([1, 2]), np.float32([1, 1]), np.float32([3, 1]))
    assert graph.shares.tolist() == [1, 0.75, 0.25, 1] and graph.back_shares.tolist() == [0.75, 1, 1, 0.25]


def test_the_command(train, tmp_path):
    model = train(prices=prices_of(SYMBOLS), stories=[("AS", "AT")])
    site = Site(tmp_path, "127.0.0.1:1", "redis://127.0.0.1:1")  # The command needs no server.
    Registry(Path(site.env["TICKERFEED_HOME"]) / "models").publish(model)
    assert "has no NOPE" in site.run("related", "AS", "NOPE", status=2).stderr
    done = site.run("related", "$as", "--limit", 3)
    (line,) = map(json.loads, done.stdout.splitlines())
    expected = RelatedStocks(model.graph, model.space).of("AS", 3)
    assert line["symbol"] == "AS" and [tuple(each.values()) for each in line["related"]] == [
        (each.symbol, each.score, each.reason) for each in expected
    ]
