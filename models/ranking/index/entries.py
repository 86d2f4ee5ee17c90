"""An article as the kernels see it: one fixed-size entry, and a vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.arrays import Floats, Indices, Records, kernel, leaf
from models.embedding.innr import innr_vectors, normalise
from models.embedding.space import Space
from models.events.keys import key_of
from models.events.types import Article
from models.graph.core import CoreGraph
from models.ranking.index.neighbours import MAX_NEIGHBOURS
from models.ranking.index.terms import TermStatistics, terms_of
from models.ranking.settings import FeedSettings

ENTITIES, TAGS, TITLE_TERMS = 8, 12, 16  # The most of each that an entry holds.
MOST_ENTITIES = 64  # For the vector: strategy 3 is quadratic in them.
QUANTISED_SCALE = 127  # Unit vectors are also kept as int8, so that scoring reads a quarter of the memory.

# Each list is heaviest first, and ends at -1 or at its width.
ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("thread", "i8"),  # The key of its thread's id.
        ("published", "f8"),
        ("live", "?"),  # In the window, and allowed by the controls.
        ("fetched", "?"),  # Fetched from the store because someone read it.
        ("learned", "?"),  # The vector is training's own, not INNR's.
        ("subject", "i4"),  # The most salient stock, or -1.
        ("centroid", "i4"),  # The nearest of the vector space's centroids, or -1.
        ("importance", "f4"),  # With its thread's sources, as they stood when it arrived.
        ("click_prior", "f4"),  # From the terms of its headline.
        ("log_entity_count", "f4"),
        ("links", "i4"),  # How many entities it has. Read them with `link_at`.
        ("overflow", "i4"),  # Where those beyond the first ENTITIES start, in the index's array of LINK.
        ("entities", "i4", (ENTITIES,)),
        ("salience", "f4", (ENTITIES,)),
        ("tags", "i4", (TAGS,)),  # The entities and their neighbours in the graph.
        ("tag_weights", "f4", (TAGS,)),
        ("terms", "i4", (TITLE_TERMS,)),
        ("term_weights", "f4", (TITLE_TERMS,)),
    ],
    align=True,
)
LINK = np.dtype([("entity", "i4"), ("salience", "f4")])


@leaf
def link_at(entry: Records, overflow: Records, nth: int) -> tuple[int, np.float32]:
    """An article's nth most salient entity, and its salience."""
    if nth < ENTITIES:
        return entry["entities"][nth], entry["salience"][nth]
    link = overflow[entry["overflow"] + nth - ENTITIES]
    return link["entity"], link["salience"]


def entries_of(
    articles: Sequence[Article],
    titles: Sequence[frozenset[str]],
    graph: CoreGraph,
    space: Space,
    statistics: TermStatistics,
    neighbours: Records,
    settings: FeedSettings,
) -> tuple[Records, Floats, Records]:
    """Shapes (articles,) and (articles, dim), and the overflow. `titles` has each title's words."""
    index = graph.index
    links = [
        sorted(
            [(index[entity], salience) for entity, salience in article.entities.items() if entity in index],
            key=lambda link: -link[1],
        )
        for article in articles
    ]
    known = [own[:MOST_ENTITIES] for own in links]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    entities = np.array([entity for own in known for entity, _ in own], np.int32)
    salience = np.array([salience for own in known for _, salience in own], np.float32)

    entries = np.zeros(len(articles), ENTRY)
    entries["key"] = entries["thread"] = [key_of(article.id) for article in articles]
    entries["links"] = list(map(len, links))
    extra = np.maximum(entries["links"] - ENTITIES, 0)
    entries["overflow"] = extra.cumsum() - extra
    entries["published"] = [article.published_at for article in articles]
    entries["log_entity_count"] = np.log1p(
        [max(len(article.entities), len(article.tickers)) for article in articles]
    )
    _fill_entities(entries, starts, entities, salience, neighbours)
    _fill_terms(entries, *terms_of(titles), statistics.idf, statistics.click_prior)

    vectors = innr_vectors(space.entities, starts, entities, salience, settings.strategy, settings.trim)
    rows = space.find_articles(articles)
    learned = entries["learned"] = rows >= 0
    vectors[learned] = space.articles[rows[learned]]
    entries["centroid"] = np.where(vectors.any(axis=1), (vectors @ space.regions.T).argmax(axis=1), -1)
    return entries, vectors, np.array([link for own in links for link in own[ENTITIES:]], LINK)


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
    entries: Records, starts: Indices, entities: Indices, salience: Floats, neighbours: Records
) -> None:
    for row, entry in enumerate(entries):
        entry["entities"][:] = entry["tags"][:] = -1
        for i in range(starts[row], starts[row + 1]):
            keep_heaviest(entry["entities"], entry["salience"], entities[i], salience[i])
        entry["subject"] = -1
        spread: dict[int, Any] = dict()  # noqa: C408  numba infers the types only of a call.
        for i in range(min(ENTITIES, starts[row + 1] - starts[row])):
            entity, weight = entry["entities"][i], entry["salience"][i]
            if entry["subject"] < 0 and neighbours[entity]["is_stock"]:
                entry["subject"] = entity
            spread[entity] = weight + (spread[entity] if entity in spread else np.float32(0))
            for nth in range(MAX_NEIGHBOURS):
                tag, share = neighbours[entity]["entities"][nth], weight * neighbours[entity]["strength"][nth]
                if tag >= 0:
                    spread[tag] = share + (spread[tag] if tag in spread else np.float32(0))
        for tag, weight in spread.items():
            keep_heaviest(entry["tags"], entry["tag_weights"], tag, weight)
        normalise(entry["tag_weights"])


@kernel
def _fill_terms(entries: Records, starts: Indices, terms: Indices, idf: Floats, click_prior: Floats) -> None:
    for row, entry in enumerate(entries):
        entry["terms"][:] = -1
        for term in terms[starts[row] : starts[row + 1]]:
            keep_heaviest(entry["terms"], entry["term_weights"], term, idf[term])
            entry["click_prior"] += click_prior[term] / np.sqrt(starts[row + 1] - starts[row])
        normalise(entry["term_weights"])
