"""How rerankers are trained: the [neural] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NeuralSettings:
    epochs: int = 5
