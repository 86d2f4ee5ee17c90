"""node2vec's settings: the [embedding] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EmbeddingSettings:
    dim: int = 128
    walks: int = 10
    length: int = 80
    window: int = 10
    epochs: int = 1
    p: float = 1.0
    q: float = 1.0
