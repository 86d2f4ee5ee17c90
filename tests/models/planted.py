"""A small market with known structure, and a desk to play events on it."""

import json
from functools import cache
from itertools import count

import numpy as np

from models.embedding.settings import EmbeddingSettings
from models.events.decode import Decoder
from models.events.kinds import CONTROLS
from models.events.rules import rule_of
from models.events.settings import EventSettings
from models.events.types import Article, Click, Control, Impression, Log, Rule, Trade
from models.graph.core import CoreGraph
from models.graph.master import Master, Relation, Security
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.settings import FeedSettings
from models.replay import Replay
from models.training import fit
from streams.feeds.encoding import decode_feeds

NOON, HOUR = 1_700_000_000.0, 3600.0
INDUSTRIES = {
    "BANK": ("Finance", "Banks"),
    "INSR": ("Finance", "Insurers"),
    "CHIP": ("Technology", "Chips"),
    "SOFT": ("Technology", "Software"),
    "OIL": ("Energy", "Oil"),
    "FOOD": ("Staples", "Food"),
}
SYMBOLS = [f"{prefix}{letter}" for prefix in INDUSTRIES for letter in "ABCDEF"]
GREEN = ("OILF", "FOODF", "INSRF")  # They share only this concept.


@cache
def graph():
    securities = [
        Security(
            symbol,
            f"{symbol.title()} Corp",
            industry=INDUSTRIES[symbol[:-1]],
            concepts=("Green",) * (symbol in GREEN),
        )
        for symbol in SYMBOLS
    ]
    return CoreGraph.build(Master(securities, [Relation("stock:CHIPE", "supplies", "stock:FOODE", 1.0)]))


@cache
def linker():
    return train_linker(graph(), [], LinkingSettings(tagger=False))


def trained(log, seed=0):
    return fit(graph(), linker(), log, EmbeddingSettings(dim=32), FeedSettings(), threads=1, seed=seed)


@cache
def model():
    return trained(Log())


def article(id_, *subjects, at=NOON, title=None, **fields):
    """A subject is a symbol or an entity id, or a pair of one and its salience. Titles share no word."""
    pairs = [subject if isinstance(subject, tuple) else (subject, 1.0) for subject in subjects]
    entities = {name if ":" in name else f"stock:{name}": salience for name, salience in pairs}
    letters = np.random.default_rng(list(id_.encode())).choice(list("abcdefghijklmnop"), (5, 6))
    title = " ".join(map("".join, letters)) if title is None else title
    return Article(id_, at, title, entities=entities, linker=linker().version, **fields)


def control(action, at=NOON, **fields):
    """The rule or the user's event that the record becomes."""
    record = json.dumps({"action": action, "at": at, **fields}).encode()
    [event] = Decoder(EventSettings()).of(CONTROLS)(record, "", 0)
    return rule_of(event) if isinstance(event, Control) else event


class Desk(Replay):
    def __init__(self, *articles, using=None, controls=None, **settings):
        super().__init__(using or model(), FeedSettings(**settings), controls)
        self._ids = map(str, count())
        self.publish(*articles)

    def publish(self, *articles):
        for one in articles:
            self.add(one)

    def trade(self, user, *symbols, side="buy", at=NOON):
        for symbol in symbols:
            self.add(Trade(user, symbol, side, at, next(self._ids)))

    def read(self, user, *article_ids, at=NOON):
        for article_id in article_ids:
            self.add(Click(user, article_id, at, next(self._ids)))

    def see(self, user, *article_ids, at=NOON):
        self.add(Impression(user, article_ids, at, next(self._ids)))

    def control(self, action, at=NOON, **fields):
        event = control(action, at, **fields)
        if isinstance(event, Rule):
            self.engine.controls.add(event)
            self.engine.enforce()
        else:
            self.add(event)

    def ids(self, user):
        return self.feeds([user]).article_ids(0)

    def items(self, user):
        return {item.article_id: item for item in decode_feeds(self.feeds([user]))[0].items}


def one_each(at=NOON):
    """An article about each stock, with the stock's symbol as its id."""
    return [article(symbol, symbol, at=at) for symbol in SYMBOLS]
