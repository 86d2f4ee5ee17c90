"""The default ranker's score: a weighted sum of the signals, and a small network for what a sum misses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from models.arrays import Floats
from models.ranking.default.signals import PRIOR, SIGNALS
from models.ranking.window.words import Vocabulary

HIDDEN = 16


@dataclass(frozen=True)
class Network:
    weights: Floats  # (SIGNALS,)
    hidden: Floats  # (SIGNALS, HIDDEN)
    bias: Floats  # (HIDDEN,)
    output: Floats  # (HIDDEN,)

    @classmethod
    def prior(cls) -> "Network":
        """What is used until there are clicks to learn from."""
        weights = np.array(list(PRIOR.values()), np.float32)
        return cls(weights, *(np.zeros(shape, np.float32) for shape in ((SIGNALS, HIDDEN), HIDDEN, HIDDEN)))

    def activations(self, signals: Floats) -> Floats:
        """Shape (HIDDEN, candidates): numpy is much faster along long rows."""
        active = self.hidden.T @ signals.T
        active += self.bias[:, None]
        np.maximum(active, 0, out=active)
        return active

    def score(self, signals: Floats, activations: Floats | None = None) -> Floats:
        """From shape (candidates, SIGNALS) to (candidates,)."""
        active = self.activations(signals) if activations is None else activations
        return signals @ self.weights + self.output @ active


@dataclass(frozen=True)
class Blend:
    network: Network
    vocabulary: Vocabulary

    def save(self, folder: Path) -> None:
        for name, part in vars(self).items():
            save_file(vars(part), folder / f"{name}.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "Blend":
        return cls(
            Network(**load_file(folder / "network.safetensors")),
            Vocabulary(**load_file(folder / "vocabulary.safetensors")),
        )
