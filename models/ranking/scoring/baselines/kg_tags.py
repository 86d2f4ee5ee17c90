"""An article as a vector of tags: its entities, spread over the graph, and its TextRank keywords."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from wordfreq import top_n_list

from models.arrays import Floats, Indices
from models.events.types import Article
from models.ranking.index.articles import ArticleIndex
from models.ranking.index.terms import TERMS, term_of, word_list

KEYWORDS, ENTITIES = 8, 16
LONGEST_TEXT = 400  # Characters. A story's keywords are in its headline and lead.
REACH = 4  # Words this close together vote for each other.
DAMPING = 0.85
KEYWORD_WEIGHT = 0.5  # The length of the keywords' part of a vector, where the entities' part is 1.
STOP_WORDS = frozenset(top_n_list("en", 100))


def text_rank(words: Sequence[str]) -> dict[str, float]:
    """PageRank on the graph that joins each word to those near it."""
    nodes = {word: node for node, word in enumerate(dict.fromkeys(words))}
    text = np.array([nodes[word] for word in words], int)
    near = np.zeros((len(nodes), len(nodes)))
    for gap in range(1, REACH + 1):
        near[text[gap:], text[:-gap]] = near[text[:-gap], text[gap:]] = 1
    np.fill_diagonal(near, 0)
    votes = near / np.maximum(near.sum(axis=0), 1)
    ranks = np.linalg.solve(np.eye(len(nodes)) - DAMPING * votes, np.full(len(nodes), 1 - DAMPING))
    return dict(zip(nodes, ranks.tolist(), strict=True))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    lengths = np.sqrt(np.bincount(rows, matrix.data**2)).clip(1e-12).astype(np.float32)
    return sparse.csr_array((matrix.data / lengths[rows], matrix.indices, matrix.indptr), matrix.shape)


class TagVectors:
    """Gives sparse unit rows, whose columns are the graph's entities and then the terms.

    Without `use_graph` nothing is spread, so two articles are alike only in the tags that they share.
    """

    def __init__(self, index: ArticleIndex, use_graph: bool) -> None:
        self._index, self._idf = index.graph.index, index.terms.idf
        self._width = len(self._index) + TERMS
        self._spread = sparse.eye_array(len(self._index), dtype=np.float32, format="csr")
        if use_graph:
            neighbours = index.neighbours
            # A neighbour's strength is below 1, so a tag decays with each of its two steps.
            entity, place = np.nonzero(neighbours["entities"] >= 0)
            step = sparse.csr_array(
                (neighbours["strength"][entity, place], (entity, neighbours["entities"][entity, place])),
                self._spread.shape,
            )
            self._spread += step + step @ step
        self._spread.resize(len(self._index), self._width)
        self._known: dict[int, tuple[Article, Indices, Floats]] = {}  # By id(), which holding it reserves.

    def of_entities(self, entities: Indices) -> sparse.csr_array:
        return unit_rows(self._spread[entities])

    def of_articles(self, articles: Sequence[Article]) -> sparse.csr_array:
        if new := [article for article in articles if id(article) not in self._known]:
            rows = self._tag(new)
            for article, start, stop in zip(new, rows.indptr, rows.indptr[1:], strict=False):
                self._known[id(article)] = article, rows.indices[start:stop], rows.data[start:stop]
        return _stack([self._known[id(article)][1:] for article in articles], self._width)

    def keep_only(self, articles: Sequence[Article | None]) -> None:
        """Sweeps only when half of what is kept is stale, so the cost to an article is constant."""
        if len(self._known) > 2 * len(articles):
            self._known = {key: self._known[key] for key in map(id, articles) if key in self._known}

    def _tag(self, articles: Sequence[Article]) -> sparse.csr_array:
        entities = _stack([self._entities(article) for article in articles], len(self._index))
        keywords = _stack([self._keywords(article) for article in articles], self._width)
        return unit_rows(unit_rows(entities @ self._spread) + KEYWORD_WEIGHT * unit_rows(keywords))

    def _entities(self, article: Article) -> tuple[Indices, Floats]:
        known = {
            self._index[id_]: salience for id_, salience in article.entities.items() if id_ in self._index
        }
        return _heaviest(known, ENTITIES)

    def _keywords(self, article: Article) -> tuple[Indices, Floats]:
        words = word_list(f"{article.title}\n{article.body[:LONGEST_TEXT]}"[:LONGEST_TEXT])
        ranks = text_rank([word for word in words if word not in STOP_WORDS and not word[0].isdigit()])
        # Rarity stands in for a list of stop words in the other languages.
        terms = ((term_of(word), rank) for word, rank in ranks.items())
        return _heaviest({len(self._index) + term: rank * self._idf[term] for term, rank in terms}, KEYWORDS)


def _heaviest(weights: dict[int, float], count: int) -> tuple[Indices, Floats]:
    tags = sorted(weights, key=weights.__getitem__, reverse=True)[:count]
    return np.array(tags, np.int32), np.array([weights[tag] for tag in tags], np.float32)


def _stack(rows: Sequence[tuple[Indices, Floats]], width: int) -> sparse.csr_array:
    starts = np.cumsum([0, *(len(tags) for tags, _ in rows)], dtype=np.int32)
    tags = np.concatenate([np.zeros(0, np.int32), *(tags for tags, _ in rows)])
    weights = np.concatenate([np.zeros(0, np.float32), *(weights for _, weights in rows)])
    return sparse.csr_array((weights, tags, starts), (len(rows), width))
