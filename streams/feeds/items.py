"""What a screen shows of a story: the items of feeds and of every other list."""

from msgspec import Struct

from models.events.times import rfc3339
from models.ranking.feeds import LONGEST_TITLE, shown_url
from models.ranking.index.articles import ArticleIndex
from models.ranking.reasons.wording import Reason

# These keep a feed of 100 items within Kafka's limit on a record.
LONGEST_SOURCE, MOST_SYMBOLS = 100, 32


class Headline(Struct, gc=False):
    """The part of an item that is the same for every user."""

    article_id: str
    title: str
    url: str  # Empty if the story has none, or one too long to be real.
    source: str
    published_at: str
    symbols: list[str]  # The stocks that it is about, most salient first.
    importance: float
    thread: str


class Item(Headline, gc=False):
    score: float
    reason: Reason


def headline_at(index: ArticleIndex, row: int) -> Headline:
    article = index.at(row)
    assert article, "only an article that has arrived can be live"
    subjects = sorted(article.subjects, key=lambda stock: -article.entities[stock])[:MOST_SYMBOLS]
    thread = index.threads.get(article.id)
    return Headline(
        article.id,
        article.title[:LONGEST_TITLE],
        shown_url(article),
        article.source[:LONGEST_SOURCE],
        rfc3339(article.published_at),
        [stock.removeprefix("stock:") for stock in subjects],
        round(float(index.entries["importance"][row]), 3),
        thread.id if thread else article.id,
    )
