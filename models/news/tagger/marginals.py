"""Decodes by each name's chance over all paths, which finds more names whole than the best path does."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Keys
from models.news.tagger.tags import OUTSIDE, TAGS

LIKELY = 0.4  # A guess raises the F1 to be expected when its chance is above half that F1.


def likely_tags(emissions: Floats, transitions: Floats, lengths: Keys) -> list[list[int]]:
    """(sentences, tokens, tags) scores to each sentence's tags. Of names that overlap, the likelier stays."""
    marginals, onward = _marginals(emissions.astype(np.float64), np.exp(transitions), lengths)
    tags = [[OUTSIDE] * length for length in lengths.tolist()]
    for _, sentence, first, end, begin in sorted(_names(marginals, onward), reverse=True):
        if not any(tags[sentence][first:end]):
            tags[sentence][first:end] = [begin] + [begin + 1] * (end - first - 1)
    return tags


def _marginals(emissions: NDArray[Any], moves: Floats, lengths: Keys) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both (tokens, sentences, tags): the chance of each tag, and, given it, that its name goes on."""
    chances = np.exp(emissions - emissions.max(2, keepdims=True)).transpose(1, 0, 2).copy()
    real = (np.arange(len(chances))[:, None] < lengths)[..., None]
    forward, backward, onward = np.empty_like(chances), np.ones_like(chances), np.zeros_like(chances)
    reach = moves[OUTSIDE]
    for step, chance in enumerate(chances):
        forward[step] = _shares(reach * chance)
        reach = forward[step] @ moves
    tags = np.arange(TAGS)
    inside = tags + tags % 2
    for step in reversed(range(1, len(chances))):
        ahead = _shares(chances[step] * backward[step]) * real[step]
        backward[step - 1] = np.where(real[step], ahead @ moves.T + 1e-300, 1.0)
        onward[step - 1] = moves[tags, inside] * ahead[:, inside] / backward[step - 1]
    return _shares(forward * backward) * real, onward


def _names(marginals: NDArray[Any], onward: NDArray[Any]) -> Iterator[tuple[float, int, int, int, int]]:
    """The chance, sentence, first token, end and B tag of each likely name."""
    for first, sentence, kind in np.argwhere(marginals[..., 1::2] > LIKELY).tolist():
        begin, last = 2 * kind + 1, first
        chance = marginals.item(first, sentence, begin)
        while chance > LIKELY:
            goes_on = onward.item(last, sentence, begin + (last > first))
            last += 1
            if (ends_here := chance * (1 - goes_on)) > LIKELY:
                yield ends_here, sentence, first, last, begin
            chance *= goes_on


def _shares(weights: NDArray[Any]) -> NDArray[Any]:
    shares: NDArray[Any] = weights / (weights.sum(-1, keepdims=True) + 1e-300)
    return shares
