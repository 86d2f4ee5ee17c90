"""Fitting the blend's network to clicks: each is a choice of one article among that moment's candidates."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from models.ranking.default.blend import HIDDEN, Network
from models.ranking.default.signals import SIGNALS

STEPS, BATCH, RATE = 1200, 64, 0.02
PULL = 3.0  # Towards the prior, worth about this many clicks on each weight.
DECAY = 30.0  # Likewise for the hidden layer, towards zero.


class Choices(NamedTuple):
    """The clicked article comes first in each choice."""

    signals: Floats  # (choices, width, SIGNALS)
    # The log of how many candidates each one stands for, or -inf for padding: (choices, width).
    offsets: Floats


def learn(choices: Choices, seed: int = 0) -> Network:
    """Softmax regression by Adam, from the prior. A signal that never varies keeps its prior weight."""
    rng, count = np.random.default_rng(seed), len(choices.signals)
    seen = choices.signals[np.isfinite(choices.offsets)]
    mean, spread = seen.mean(axis=0), seen.std(axis=0)
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.1), 0).astype(np.float32)
    standard = (choices.signals - mean) * scale
    prior = Network.prior()
    base = choices.signals @ prior.weights + choices.offsets

    shapes = (SIGNALS,), (SIGNALS, HIDDEN), (HIDDEN,), (HIDDEN,)
    parts = [
        rng.normal(0, size, shape).astype(np.float32)
        for size, shape in zip((0, 0.2, 0, 0.05), shapes, strict=True)
    ]
    network = Network(*parts)
    pulls = PULL, DECAY, 0, DECAY
    means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
    for step in range(1, STEPS + 1):
        batch = rng.integers(count, size=BATCH)
        gradients = _gradients(network, standard[batch], base[batch])
        for part, gradient, pull, moving, square in zip(parts, gradients, pulls, means, squares, strict=True):
            gradient += pull / count * part
            moving += 0.1 * (gradient - moving)
            square += 0.01 * (gradient**2 - square)
            part -= RATE * (1 - step / STEPS) * moving / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)

    hidden = network.hidden * scale[:, None]
    return Network(
        prior.weights + network.weights * scale, hidden, network.bias - mean @ hidden, network.output
    )


def _gradients(network: Network, signals: Floats, base: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Of the mean cross-entropy, for each part of the network."""
    flat = signals.reshape(-1, SIGNALS)
    active = network.activations(flat)
    scores = base + network.score(flat, active).reshape(base.shape)
    error = np.exp(scores - scores.max(axis=1, keepdims=True))
    error /= error.sum(axis=1, keepdims=True)
    error[:, 0] -= 1
    error = error.ravel() / len(base)
    back = (active > 0) * error * network.output[:, None]
    return error @ flat, (back @ flat).T, back.sum(axis=1), active @ error
