"""How rerankers are trained: the [neural] table."""

from dataclasses import dataclass

TRANSLATIONS = ("transe", "transh", "transr", "transd")


@dataclass(frozen=True)
class NeuralSettings:
    dim: int = 64  # Of word, entity and hidden vectors.
    epochs: int = 4  # At most: training stops when later clicks stop improving.
    learning_rate: float = 0.002
    negatives: int = 16  # Live articles set against each click.
    max_clicks: int = 200_000  # Only the latest so many are trained on.
    translation: str = "transd"  # DKN's entity vectors: transe, transh, transr or transd.
    topics: int = 20  # GNewsRec's LDA topics.
    without: tuple[str, ...] = ()  # Parts of the network to leave out, to measure what they add.

    def __post_init__(self) -> None:
        for name in ("epochs", "learning_rate", "negatives", "max_clicks", "topics"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        if self.dim < 2:
            raise ValueError("dim must be at least 2")
        if {"gnn", "short-term"} <= set(self.without):
            raise ValueError("without both gnn and short-term, GNewsRec knows nothing of a user")
        if self.translation not in TRANSLATIONS:
            raise ValueError(f"translation must be one of {', '.join(TRANSLATIONS)}")
