"""Articles as the padded arrays of word and entity numbers that the networks read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.events.keys import key_of
from models.events.types import Article
from models.graph.core import CoreGraph
from models.ranking.scoring.neural.words import Vocabulary, words_of

TITLE, ABSTRACT, BODY = 32, 32, 96  # Words read of each. The abstract is the opening of the body.
ENTITIES = 6  # The most salient.
_NO_WORD = "_"  # Holds the place of an entity that the title does not name.
_CHARACTERS = 4000  # Enough for those words and their markup.


class Texts(NamedTuple):
    """Rows are articles. Numbers are padded on the right with 0; an entity's is its graph index plus 1."""

    title: Tensor  # (articles, TITLE) words
    named: Tensor  # (articles, TITLE) the entity that each word of the title names
    abstract: Tensor  # (articles, ABSTRACT) words
    body: Tensor  # (articles, BODY) words
    entities: Tensor  # (articles, ENTITIES)
    keys: Tensor  # (articles,) key_of(id)

    def take(self, rows: Tensor) -> "Texts":
        """Some rows, with no more padding than they need."""
        title, abstract, body = (_trimmed(part[rows]) for part in (self.title, self.abstract, self.body))
        named = self.named[rows, : title.shape[1]]
        return Texts(title, named, abstract, body, self.entities[rows], self.keys[rows])

    def to(self, device: torch.device) -> "Texts":
        return Texts(*(part.to(device) for part in self))


def _trimmed(words: Tensor) -> Tensor:
    return words[:, : max(int(words.any(dim=0).sum()), 1)]


def padded(rows: Sequence[Sequence[int]], width: int) -> Tensor:
    """(rows, width), cut or padded on the right."""
    table = np.zeros((len(rows), width), dtype=np.int32)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row[:width]
    return torch.from_numpy(table)


def title_and_body(article: Article) -> tuple[list[str], list[str]]:
    title, body = words_of(article.title[:_CHARACTERS]), words_of(article.body[:_CHARACTERS])
    return title[:TITLE], body[: ABSTRACT + BODY]


class TextEncoder:
    """The words and the entities that a network knows."""

    def __init__(self, vocabulary: Vocabulary, graph: CoreGraph) -> None:
        self.vocabulary = vocabulary
        self.graph = graph

    def names(self, entity: int) -> list[list[str]]:
        """The words of an entity's id (a stock's is its symbol) and of its name."""
        return [
            words_of(self.graph.ids[entity - 1].partition(":")[2]),
            words_of(self.graph.names[entity - 1]),
        ]

    def stock_as_article(self, stock: str) -> Article:
        """A traded stock stands in a history as a story about that stock and nothing else."""
        symbol, name = self.names(self.graph.index[stock] + 1)
        return Article(stock, 0.0, " ".join(symbol + name), entities={stock: 1.0})

    def texts(self, articles: Sequence[Article]) -> Texts:
        titles, named, bodies, entities = [], [], [], []
        index = self.graph.index
        for article in articles:
            title, body = title_and_body(article)
            entities.append([index[entity] + 1 for entity in article.entities if entity in index][:ENTITIES])
            title, marks = self._aligned(title, entities[-1])
            titles.append(self.vocabulary.numbers(title))
            named.append(marks)
            bodies.append(self.vocabulary.numbers(body))
        abstract, rest = padded(bodies, ABSTRACT + BODY).tensor_split([ABSTRACT], dim=1)
        keys = torch.tensor([key_of(article.id) for article in articles], dtype=torch.int64)
        return Texts(
            padded(titles, TITLE), padded(named, TITLE), abstract, rest, padded(entities, ENTITIES), keys
        )

    def _aligned(self, title: list[str], entities: list[int]) -> tuple[list[str], list[int]]:
        """The title, and the entity that each word names. One that no word names is added at the end."""
        marks = [0] * len(title)
        unnamed = []
        for entity in entities:
            names = self.names(entity)
            length, start = max(_longest_opening(name, title, marks) for name in names)
            marks[start : start + length] = [entity] * length
            if not length:
                unnamed.append(entity)
        room = TITLE - len(unnamed)
        return title[:room] + [_NO_WORD] * len(unnamed), marks[:room] + unnamed


def _longest_opening(name: list[str], title: list[str], marks: list[int]) -> tuple[int, int]:
    """The length and start of the longest run of unmarked words that the name begins with."""
    best = (0, 0)
    for start in range(len(title)) if name and name[0] in title else ():
        length, most = 0, min(len(name), len(title) - start)
        while length < most and title[start + length] == name[length] and not marks[start + length]:
            length += 1
        if len("".join(name[:length])) >= min(2, len(name)):  # One character of several names nothing.
            best = max(best, (length, start))
    return best
