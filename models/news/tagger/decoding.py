"""Pads sentences into a batch, and finds the best path of tags through each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Keys
from models.news.tagger.tags import OUTSIDE


def padded(rows: Sequence[NDArray[Any]]) -> NDArray[Any]:
    batch = np.zeros((len(rows), max(map(len, rows)), *rows[0].shape[1:]), rows[0].dtype)
    for target, row in zip(batch, rows, strict=True):
        target[: len(row)] = row
    return batch


def viterbi(emissions: Floats, transitions: Floats, lengths: Keys) -> list[list[int]]:
    """(sentences, tokens, tags) scores to each sentence's tags, for the whole batch at once."""
    scores = emissions.transpose(1, 2, 0).copy()  # (tokens, tags, sentences)
    scores[0] += transitions[OUTSIDE, :, None]
    for step in range(1, len(scores)):
        scores[step] += (scores[step - 1, :, None] + transitions[..., None]).max(0)
    last = lengths - 1
    tags = np.zeros((len(scores) + 1, len(last)), np.int64)
    for step in reversed(range(len(scores))):
        tags[step] = (scores[step] + transitions[:, tags[step + 1]] * (step < last)).argmax(0)
    return [row[: end + 1] for row, end in zip(tags.T.tolist(), last.tolist(), strict=True)]
