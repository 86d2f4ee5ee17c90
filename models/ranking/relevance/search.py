"""Relevance to a search: by symbol, by a company's name, or by words."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.errors import InputError
from models.events.types import SUBJECT_SALIENCE
from models.news.linking.linker import Linker
from models.news.names import key_of_name
from models.ranking.index.snapshot import WindowSnapshot
from models.ranking.relevance.stocks import saliences
from models.ranking.relevance.words import IN_BODY, IN_TITLE, WordIndex, words_in


@dataclass(frozen=True)
class MatchesSearch:
    """An article must match every term of the text, or name the stock that the whole text stands for.

    Matches in the title or among the subjects come first, and then the newest.
    """

    text: str
    linker: Linker
    words: WordIndex

    def __call__(self, window: WindowSnapshot) -> Floats:
        normaliser = self.linker.normaliser
        self.words.catch_up(window.index, normaliser)
        terms = {term: words_in(term, normaliser) for term in self.text.split()}
        terms = {term: words for term, words in terms.items() if len(words)}
        matches = np.full(len(window.live), IN_TITLE if terms else 0, np.float32)
        for term, words in terms.items():
            left = np.flatnonzero(matches)
            found = self.words.find(words, window.live[left])
            # Among other words, "all" and "now" are not tickers.
            found = np.maximum(found, self._naming(window, term, as_symbol=not term.islower())[left])
            matches[left] = np.minimum(matches[left], found)
        matches = np.maximum(matches, self._naming(window, self.text.strip(), as_symbol=True))
        relevance: Floats = (matches + window.recency()) * (matches > 0)
        return relevance

    def _naming(self, window: WindowSnapshot, text: str, *, as_symbol: bool) -> Floats:
        """An article about what the text stands for counts as a match in its title."""
        names = self.linker.name_index.names.get(key_of_name(self.linker.normaliser.fold(text)), [])
        entities = [entity for name in names for entity in name.entities]
        if as_symbol:
            with suppress(InputError):
                entities.append(f"stock:{self.linker.graph.master_listings.symbol(text.removeprefix('$'))}")
        if not any(entity in self.linker.graph.index for entity in entities):
            return np.zeros(len(window.live), np.float32)
        salience = saliences(window, entities)
        return np.where(salience >= SUBJECT_SALIENCE, IN_TITLE, IN_BODY * (salience > 0)).astype(np.float32)
