"""What the pipeline asks of a scorer."""

from typing import Protocol

from models.arrays import Floats
from models.ranking.request import Candidates, Context


class Scorer(Protocol):
    def score(self, context: Context, candidates: Candidates) -> Floats:
        """Shape (candidates,). Of equal scores, the candidate that was retrieved first wins."""

    def weaker_features(self, context: Context, candidates: Candidates, place: int, rival: int) -> list[str]:
        """The features that cost the candidate at `place` most against the one at `rival`, worst first."""
        return []
