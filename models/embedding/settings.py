"""node2vec's settings: the [embedding] table."""

from dataclasses import dataclass

RANGES = {
    "dim": (1, 4096),
    "walks": (1, 100_000),
    "length": (2, 10_000),
    "window": (1, 1_000),
    "epochs": (1, 10_000),
    "p": (1e-9, 1e9),
    "q": (1e-9, 1e9),
}


@dataclass(frozen=True)
class EmbeddingSettings:
    dim: int = 128  # Numbers in a vector.
    walks: int = 10  # Walks from each node in an epoch.
    length: int = 80  # Nodes in a walk.
    window: int = 10  # How far along a walk a node's context reaches.
    epochs: int = 1  # Each epoch draws new walks.
    p: float = 1.0  # Under 1, a walk tends to step back to where it came from.
    q: float = 1.0  # Under 1, a walk tends to move away; over 1, to stay near.

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise ValueError(f"{name} must be from {least:g} to {most:g}, not {value}")
