"""The newest stories, cut into pieces at the entities that they mention."""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from models.engine import Engine
from models.events.types import Article
from models.news.mention import Mention

SHOWN = 30


class Piece(Struct, omit_defaults=True):
    """The page gets pieces and not offsets, because JavaScript counts characters differently."""

    text: str
    kind: str | None = None
    entity: str | None = None


class StoryList:
    """Remembers the pieces of its last answer, so that a page that polls has only new stories linked."""

    def __init__(self) -> None:
        self._pieces: dict[tuple[str, str, float], tuple[list[Piece], list[Piece]]] = {}

    def latest(self, engine: Engine, search: str) -> list[dict[str, object]]:
        """`search` is an article's id, or part of its title."""
        words = search.strip().casefold()
        matches = (each for each in engine.articles() if each.id == search or words in each.title.casefold())
        linker = engine.model.linker
        shown = {(linker.version, each.id, each.updated_at): each for each in islice(matches, SHOWN)}
        new = {key: article.trace() for key, article in shown.items() if key not in self._pieces}
        for (key, article), mentions in zip(new.items(), linker.mentions(list(new.values())), strict=True):
            body_start = len(article.title) + 1
            self._pieces[key] = _cut(article.title, 0, mentions), _cut(article.body, body_start, mentions)
        self._pieces = {key: self._pieces[key] for key in shown}
        return [
            {
                "id": article.id,
                "published_at": article.published_at,
                "source": article.source[:40],
                "title": self._pieces[key][0],
                "body": self._pieces[key][1],
                "barred": _barred(engine, article),
            }
            for key, article in shown.items()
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
