"""Turns examples into batches, with their names swapped or masked afresh each time that they come up."""

import random
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import torch

from models.arrays import Flags, Keys
from models.news.mention import Span
from models.news.tagger.decoding import padded
from models.news.tagger.examples import Example
from models.news.tagger.gazetteer import FROM_NEWS, LISTS, in_list
from models.news.tagger.gazetteer_lists import LabelledNames
from models.news.tagger.model import TaggerInputs
from models.news.tagger.tags import allowed_tags, covered
from models.news.tagger.tokens import HINT, UNIT, UNKNOWN, WORD
from models.news.text.plain import has_han

BATCH = 32
# The dictionary knows the names in the news already, so they are swapped or masked to teach their contexts.
SWAPPED_NAMES = 0.5
MASKED_NAMES = 0.4
DROPPED_IN_NEWS = 0.05  # Tokens masked anywhere, or an unknown word would always be a company.
# Labelled sentences come up many times, and would be learned by heart.
DROPPED_IN_LABELLED = 0.1
DROPPED_WORDS = 0.4
DROPPED_LISTS = 0.1

_EACH_LIST = np.array([7 * in_list(number) for number in range(LISTS)])


class TrainingBatches:
    def __init__(
        self,
        inputs: TaggerInputs,
        names: Sequence[str],
        labelled: Sequence[Example],
        graded: LabelledNames,
        chance: random.Random,
    ) -> None:
        self._inputs = inputs
        self._chance = chance
        self._generator = np.random.default_rng(chance.getrandbits(32))
        self._names = {
            chinese: [name for name in names if bool(has_han(name)) == chinese] for chinese in (False, True)
        }

        @cache
        def unmasked(number: int) -> tuple[Keys, Flags]:
            example = labelled[number]
            tokens = inputs.tokens(example.text, graded.left_out(example))
            return tokens.features, allowed_tags(example, tokens)

        self._unmasked = unmasked

    def of(self, samples: Sequence[Example | int]) -> Iterator[tuple[torch.Tensor, ...]]:
        """Features, lengths and allowed tags, with sentences of like length together.

        A sample is a sentence of news, or the number of a labelled one.
        """
        for first in range(0, len(samples), 50 * BATCH):
            rows = [
                self._labelled_row(sample) if isinstance(sample, int) else self._news_row(sample)
                for sample in samples[first : first + 50 * BATCH]
            ]
            rows.sort(key=lambda row: len(row[0]))
            batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
            self._chance.shuffle(batches)
            for batch in batches:
                features, allowed = zip(*batch, strict=True)
                lengths = torch.tensor([len(row) for row in features])
                yield torch.from_numpy(padded(features)), lengths, torch.from_numpy(padded(allowed))

    def _news_row(self, example: Example) -> tuple[Keys, Flags]:
        names = self._names[bool(has_han(example.text))]
        for number, span in enumerate(example.spans):
            if names and span.kind == "company" and self._chance.random() < SWAPPED_NAMES:
                example = swapped(example, number, self._chance.choice(names))
        tokens = self._inputs.tokens(example.text)
        hidden = self._generator.random(len(tokens.starts)) < DROPPED_IN_NEWS
        for span in example.spans:
            if span.kind == "company" and self._chance.random() < MASKED_NAMES:
                hidden[covered(tokens, span.start, span.end)] = True
        tokens.features[hidden, UNIT : WORD + 1] = UNKNOWN
        if self._inputs.gazetteer:
            tokens.features[hidden, HINT] = 0
            # The dictionary ends names elsewhere than people do, and labels no people or places.
            tokens.features[:, HINT] |= FROM_NEWS
        return tokens.features, allowed_tags(example, tokens)

    def _labelled_row(self, number: int) -> tuple[Keys, Flags]:
        features, allowed = self._unmasked(number)
        features, draw = features.copy(), self._generator.random
        features[draw(len(features)) < DROPPED_IN_LABELLED, UNIT : WORD + 1] = UNKNOWN
        features[draw(len(features)) < DROPPED_WORDS, WORD] = UNKNOWN
        features[:, HINT] &= _EACH_LIST[draw(LISTS) >= DROPPED_LISTS].sum()
        return features, allowed


def swapped(example: Example, number: int, name: str) -> Example:
    """The example with another name in the place of one of its spans."""
    start, end, _ = example.spans[number]

    def moved(place: int) -> int:
        return place if place <= start else max(place + len(name) - (end - start), start)

    return Example(
        example.text[:start] + name + example.text[end:],
        [Span(moved(a), moved(b), kind) for a, b, kind in example.spans],
        [(moved(a), moved(b)) for a, b in example.unsure],
    )
