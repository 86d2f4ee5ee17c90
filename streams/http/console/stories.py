"""Pages of stories, and one story in full, cut into pieces at the entities that they mention."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from models.arrays import Floats, Indices
from models.engine import Engine
from models.events.types import SUBJECT_SALIENCE, Article
from models.news.importance.scale import BREAKING, IMPORTANT
from models.news.mention import Mention
from models.ranking.explain import why_not_live
from models.ranking.index.popularity import Popularity
from models.ranking.index.snapshot import WindowSnapshot
from streams.feeds.items import headline_at
from streams.http.console.entities import name_of
from streams.http.errors import RequestError

PAGE_SIZE = 30
MOST_VERSIONS = 50

Relevance = Callable[[WindowSnapshot], Floats]


class Piece(Struct, omit_defaults=True):
    """The page gets pieces and not offsets, because JavaScript counts characters differently."""

    text: str
    kind: str | None = None
    entity: str | None = None


class StoryList:
    """Remembers the pieces of its last answer, so that a page that polls has only new stories linked."""

    def __init__(self) -> None:
        self._pieces: dict[tuple[str, str, float], tuple[list[Piece], list[Piece]]] = {}

    def page(self, engine: Engine, rows: Indices, first: str) -> dict[str, object]:
        """It starts at the story whose id is `first`, so that it holds still as news arrives."""
        places = np.flatnonzero(rows == engine.index.find(first))
        start, index = int(places[0]) if len(places) else 0, engine.index
        articles = index.articles_at(rows[start : start + PAGE_SIZE])
        keys = [(engine.model.linker.version, each.id, each.updated_at) for each in articles]
        new = {key: each.trace() for key, each in zip(keys, articles, strict=True) if key not in self._pieces}
        self._pieces.update(zip(new, _pieces_of(engine, list(new.values())), strict=True))
        self._pieces = {key: self._pieces[key] for key in keys}

        def id_at(place: int) -> str:
            return index.articles_at(rows[place : place + 1])[0].id if place > 0 else ""

        return {
            "stories": [
                _summary(engine, article, *self._pieces[key])
                for key, article in zip(keys, articles, strict=True)
            ],
            "start": start,
            "total": len(rows),
            "previous": id_at(start - PAGE_SIZE) if start else None,
            "next": id_at(start + PAGE_SIZE) if start + PAGE_SIZE < len(rows) else None,
        }


def matching_rows(engine: Engine, text: str, relevance: Relevance) -> Indices:
    """In the order of the API's search, after the story with this id.

    An operator must also find what the API leaves out: barred and premium stories, and a thread's versions.
    """
    index = engine.index
    window = WindowSnapshot(index, Popularity(), engine.newest)
    window.live = index.window
    scores = np.where(index.window == index.find(text), np.inf, relevance(window))
    places = np.flatnonzero(scores > 0)
    rows: Indices = index.window[places[np.argsort(-scores[places], kind="stable")]]
    return rows


def story_view(engine: Engine, article_id: str) -> dict[str, object]:
    index, graph = engine.index, engine.model.graph
    if (article := engine.article(article_id)) is None:
        raise RequestError(404, "No story with this id is in the window.")
    row, threads = index.find(article_id), index.entries["thread"]
    versions = index.window[(threads[index.window] == threads[row]) & (index.window != row)]
    tickers = {f"stock:{symbol}" for symbol in article.tickers}
    unlinked = (tickers | {f"stock:{symbol}" for symbol in article.other_symbols}) - article.entities.keys()
    links = [
        {
            "entity": entity,
            "name": name_of(graph, entity),
            "role": "subject" if salience >= SUBJECT_SALIENCE else "in passing",
            "salience": salience,
            "from_provider": entity in tickers,
        }
        for entity, salience in article.entities.items()
    ]
    links += [
        {
            "entity": entity,
            "name": name_of(graph, entity),
            "role": "not linked" if entity in graph.index else "not in the master",
            "from_provider": entity in tickers,
        }
        for entity in sorted(unlinked)
    ]
    return _summary(engine, article, *_pieces_of(engine, [article])[0]) | {
        "url": article.url,
        "event": article.event,
        "updated_at": article.updated_at,
        "withheld": why_not_live(index, engine.controls, article_id),
        "links": links,
        "thread": headline_at(index, row).thread,
        "versions": [headline_at(index, version) for version in versions[:MOST_VERSIONS].tolist()],
        "other_versions": len(versions),
    }


def _summary(engine: Engine, article: Article, title: list[Piece], body: list[Piece]) -> dict[str, object]:
    headline = headline_at(engine.index, engine.index.find(article.id))
    importance = headline.importance
    return {
        "id": article.id,
        "published_at": article.published_at,
        "source": headline.source,
        "title": title,
        "body": body,
        "symbols": headline.symbols,
        "importance": importance,
        "level": "breaking" if importance >= BREAKING else "important" if importance >= IMPORTANT else None,
        "entitlement": article.entitlement,
        "barred": _barred(engine, article),
    }


def _pieces_of(engine: Engine, articles: Sequence[Article]) -> list[tuple[list[Piece], list[Piece]]]:
    """Those of each title, and of each body."""
    return [
        (_cut(article.title, 0, mentions), _cut(article.body, len(article.title) + 1, mentions))
        for article, mentions in zip(articles, engine.model.linker.mentions(articles), strict=True)
    ]


def _cut(text: str, offset: int, mentions: Sequence[Mention]) -> list[Piece]:
    pieces, done = [], 0
    for mention in sorted(mentions, key=lambda mention: mention.start):
        start, end = mention.start - offset, mention.end - offset
        if done <= start and end <= len(text):
            pieces += [Piece(text[done:start]), Piece(text[start:end], mention.kind, mention.entity)]
            done = end
    return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]


def _barred(engine: Engine, article: Article) -> str | None:
    if article.id in engine.controls.retracted:
        return "retracted"
    return "restricted" if engine.controls.bars(article) else None
