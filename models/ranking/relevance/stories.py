"""Relevance to an article: the rest of its thread, and other stories near it."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.events.types import SUBJECT_SALIENCE
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.index.terms import TERMS
from models.ranking.relevance.stocks import saliences

NEAR_COSINE, NEAR_OVERLAP = 0.6, 0.3  # Either makes a story related.


@dataclass(frozen=True)
class InThread:
    """2 for the article itself, and 1 for the others of its thread."""

    article_id: str

    def __call__(self, window: WindowSnapshot) -> Floats:
        row, threads = window.index.find(self.article_id), window.index.entries["thread"]
        relevance: Floats = (threads[window.live] == threads[row]).astype(np.float32) + (window.live == row)
        return relevance


@dataclass(frozen=True)
class NearStory:
    """By the graph vectors, the headlines' terms and shared subjects. Its own thread is left out."""

    article_id: str

    def __call__(self, window: WindowSnapshot) -> Floats:
        index, live = window.index, window.live
        row, entries = index.find(self.article_id), index.entries
        cosines = (index.vectors[: len(index.articles)] @ index.vectors[row])[live]
        weights = np.zeros(TERMS + 1, np.float32)  # The spare last place is for -1, which has no weight.
        weights[entries["terms"][row]] = entries["term_weights"][row]
        overlaps = np.einsum("ij,ij->i", weights[entries["terms"][live]], entries["term_weights"][live])
        article = index.at(row)
        shared = saliences(window, article.subjects if article else ()) >= SUBJECT_SALIENCE
        near = shared | (cosines >= NEAR_COSINE) | (overlaps >= NEAR_OVERLAP)
        near &= entries["thread"][live] != entries["thread"][row]
        # Wires write headlines from templates, so a shared subject counts for as much as the same words.
        relevance: Floats = (np.maximum(cosines, 0) + (overlaps + shared) / 2) * near
        return relevance
