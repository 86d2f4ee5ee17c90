"""A story mattered if its wire's editors flagged it."""

from collections import Counter
from collections.abc import Sequence

from models.events.types import Article

MOST_FLAGGED = 0.6  # Of a source's stories.
FEWEST_STORIES = 100  # To judge that share by.


class PriorityFlags:
    def __init__(self, articles: Sequence[Article]) -> None:
        stories = Counter(article.source for article in articles)
        flagged = Counter(article.source for article in articles if article.priority == "high")
        self.overflagging = tuple(
            source
            for source, count in sorted(flagged.items())
            if count > MOST_FLAGGED * stories[source] and count >= FEWEST_STORIES
        )
        # A story with no flag tells something only while its source was flagging others.
        self._spans: dict[str, tuple[float, float]] = {}
        for article in articles:
            if article.priority == "high" and article.source not in self.overflagging:
                first, last = self._spans.get(article.source, (article.published_at, article.published_at))
                self._spans[article.source] = (
                    min(first, article.published_at),
                    max(last, article.published_at),
                )

    def label(self, article: Article) -> bool | None:
        span = self._spans.get(article.source)
        return article.priority == "high" if span and span[0] <= article.published_at <= span[1] else None
