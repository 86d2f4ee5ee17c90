"""What a reranker is asked to score."""

from typing import NamedTuple

from models.events.types import Article

HISTORY = 50  # The latest reads that stand for a user.
STOCKS = 10  # Likewise, the latest stocks.


class RerankRequest(NamedTuple):
    """One user's candidates, and what is known of the user."""

    user_id: str
    history: list[Article]  # What they read, oldest first.
    stocks: list[str]  # Entity ids of what they traded, the latest last.
    candidates: list[Article]
