"""The answer to a request: a ranked list for each user."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.arrays import Flags, Floats, Indices, Keys
from models.events.types import Article
from models.ranking.index.articles import ArticleIndex
from models.ranking.reasons.wording import ReasonWriter
from models.ranking.users import UserBatch

LONGEST_TITLE = 1000  # Characters of a headline that a feed or an alert carries.
LONGEST_URL = 2000


def shown_url(article: Article) -> str:
    """Empty if the story has none, or one too long to be real."""
    return article.url if len(article.url) <= LONGEST_URL else ""


@dataclass(frozen=True)
class Feeds:
    """The arrays have shape (users, size), best first. A short feed ends with -1 in `keys` and `rows`."""

    users: UserBatch
    model: str
    variant: str | None
    generated_at: float
    keys: Keys
    rows: Indices  # Of `articles`.
    scores: Floats
    reason_codes: Keys  # `reasons` puts them into words.
    articles: Sequence[Article | None]  # The same list from batch to batch, until rows move or are relinked.
    index: ArticleIndex  # `rows` are its rows only until articles are next added.
    reasons: ReasonWriter
    more: Flags | None = None  # (users,), if the request was paged: whether the list goes on.
    holdout: bool = False  # The feeds are empty, so that the app shows its own.
    teams: Indices | None = None  # If two rankers were interleaved: whose pick each item is, or -1.
    rerank_skipped: bool = False

    def article_ids(self, user: int) -> list[str]:
        return [
            article.id for row in self.rows[user].tolist() if row >= 0 and (article := self.articles[row])
        ]
