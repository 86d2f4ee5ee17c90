"""An article as the kernels see it: one fixed-size entry, and a vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.embedding.innr import innr_vectors, normalise
from models.events.keys import key_of
from models.events.types import Article
from models.ranking.default.signals import ARTICLE_SIGNALS
from models.ranking.settings import FeedSettings
from models.ranking.window.ties import WIDTH
from models.ranking.window.words import terms_of
from models.registry.model import Model

ENTITIES, TAGS, TERMS = 8, 12, 16
MOST_ENTITIES = 64  # For the vector: strategy 3 is quadratic in them.
SKETCH_SCALE = 127  # A sketch is a unit vector in bytes, which is a quarter of the memory to wait for.
ABOUT = 0.5  # From this salience up, a story is about the entity rather than mentioning it.

# Each list is heaviest first, and ends at -1 or at its width.
ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("story", "i8"),
        ("published", "f8"),
        ("live", "?"),  # In the window, and allowed by the controls.
        ("remembered", "?"),  # Fetched from the store because someone read it.
        ("learned", "?"),  # The vector is training's own, not INNR's.
        ("subject", "i4"),  # The most salient stock, or -1.
        ("region", "i4"),
        ("appeal", "f4"),
        ("breadth", "f4"),
        ("signals", "f4", (ARTICLE_SIGNALS,)),
        ("entities", "i4", (ENTITIES,)),
        ("salience", "f4", (ENTITIES,)),
        ("tags", "i4", (TAGS,)),  # The entities, spread over their ties.
        ("tag_weights", "f4", (TAGS,)),
        ("terms", "i4", (TERMS,)),
        ("term_weights", "f4", (TERMS,)),
    ],
    align=True,
)


def entries_of(
    articles: Sequence[Article],
    titles: Sequence[frozenset[str]],
    model: Model,
    ties: Records,
    settings: FeedSettings,
) -> tuple[Records, Floats]:
    """Shapes (articles,) and (articles, dim). `titles` holds the words of each title."""
    index, space, vocabulary = model.graph.index, model.space, model.blend.vocabulary
    known = [
        [(index[entity], salience) for entity, salience in article.entities.items() if entity in index][
            :MOST_ENTITIES
        ]
        for article in articles
    ]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    entities = np.array([entity for own in known for entity, _ in own], np.int32)
    salience = np.array([salience for own in known for _, salience in own], np.float32)

    entries = np.zeros(len(articles), ENTRY)
    entries["key"] = entries["story"] = [key_of(article.id) for article in articles]
    entries["published"] = [article.published_at for article in articles]
    entries["breadth"] = np.log1p([max(len(article.entities), len(article.tickers)) for article in articles])
    _fill_entities(entries, starts, entities, salience, ties)
    _fill_terms(entries, *terms_of(titles), vocabulary.rarity, vocabulary.appeal)

    vectors = innr_vectors(space.entities, starts, entities, salience, settings.strategy, settings.trim)
    rows = space.find_articles(articles)
    learned = entries["learned"] = rows >= 0
    vectors[learned] = space.articles[rows[learned]]
    entries["region"] = np.where(vectors.any(axis=1), (vectors @ space.regions.T).argmax(axis=1), -1)
    return entries, vectors


@leaf
def keep_heaviest(items: Indices, weights: Floats, item: int, weight: float) -> None:
    """Insert into a list that is heaviest first, pushing out the lightest if it is full."""
    place = len(items)
    while place > 0 and (items[place - 1] < 0 or weights[place - 1] < weight):
        place -= 1
        if place + 1 < len(items):
            items[place + 1], weights[place + 1] = items[place], weights[place]
    if place < len(items):
        items[place], weights[place] = item, weight


@kernel
def _fill_entities(
    entries: Records, starts: Indices, entities: Indices, salience: Floats, ties: Records
) -> None:
    for row, entry in enumerate(entries):
        entry["entities"][:] = entry["tags"][:] = -1
        for i in range(starts[row], starts[row + 1]):
            keep_heaviest(entry["entities"], entry["salience"], entities[i], salience[i])
        entry["subject"] = -1
        spread: dict[int, Any] = dict()  # noqa: C408  numba infers the types only of a call.
        for i in range(min(ENTITIES, starts[row + 1] - starts[row])):
            entity, weight = entry["entities"][i], entry["salience"][i]
            if entry["subject"] < 0 and ties[entity]["is_stock"]:
                entry["subject"] = entity
            spread[entity] = weight + (spread[entity] if entity in spread else np.float32(0))
            for tie in range(WIDTH):
                tag, share = ties[entity]["to"][tie], weight * ties[entity]["strength"][tie]
                if tag >= 0:
                    spread[tag] = share + (spread[tag] if tag in spread else np.float32(0))
        for tag, weight in spread.items():
            keep_heaviest(entry["tags"], entry["tag_weights"], tag, weight)
        normalise(entry["tag_weights"])


@kernel
def _fill_terms(entries: Records, starts: Indices, terms: Indices, rarity: Floats, appeal: Floats) -> None:
    for row, entry in enumerate(entries):
        entry["terms"][:] = -1
        for term in terms[starts[row] : starts[row + 1]]:
            keep_heaviest(entry["terms"], entry["term_weights"], term, rarity[term])
            entry["appeal"] += appeal[term] / np.sqrt(starts[row + 1] - starts[row])
        normalise(entry["term_weights"])
