"""Events once they are decoded: times are Unix seconds, ids are strings and symbols are canonical."""

from dataclasses import dataclass, field
from math import inf
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Side = Literal["buy", "sell", "watch"]
Action = Literal["restrict", "unrestrict", "opt_out", "opt_in", "erase"]


class News(Struct, frozen=True, gc=False, omit_defaults=True):
    """A story, or a correction of the one with the same id."""

    id: str
    published_at: float
    title: str
    body: str = ""
    tickers: tuple[str, ...] = ()
    url: str = ""
    source: str = ""
    updated_at: float = 0.0

    def supersedes(self, other: "News") -> bool:
        """The later version wins. What it says settles a tie, so that the order of arrival never does."""
        return self._precedence() > other._precedence()

    def _precedence(self) -> tuple[float, int, str, str, tuple[str, ...]]:
        # With more tickers, more restrictions apply.
        return self.updated_at, len(self.tickers), self.title, self.body, self.tickers


class Article(News, frozen=True, gc=False, omit_defaults=True):
    """A story that has been linked to the graph."""

    entities: dict[str, float] = {}
    linker: str = ""  # The version of the linker that found them.
    importance: float = 0.0  # To a holder of its subjects: see `models.news.importance.scale`.
    event: str = ""  # The kind of news, such as "results" or "deal".

    def trace(self) -> "Article":
        """What is worth keeping once the article has left the window, for the sake of those who read it."""
        return replace(self, title=self.title[:300], body=self.body[:500], url="")


class Retraction(Struct, frozen=True, gc=False):
    id: str
    at: float


class Trade(Struct, frozen=True, gc=False, array_like=True, tag="trade"):
    user_id: str
    symbol: str
    side: Side
    at: float
    id: str  # The producer's id, or else the record's place in its source.
    quantity: float | None = None


class Click(Struct, frozen=True, gc=False, array_like=True, tag="click"):
    user_id: str
    article_id: str
    at: float
    id: str  # As for a trade.


class Control(Struct, frozen=True, gc=False):
    action: Action
    subject: str  # A symbol or a user id, as the action needs.
    at: float


Activity = Trade | Click


@dataclass(frozen=True)
class Log:
    """A stretch of history to train on or replay. Each list is in time order, without repeats."""

    articles: list[Article] = field(default_factory=list)
    trades: list[Trade] = field(default_factory=list)
    clicks: list[Click] = field(default_factory=list)

    def between(self, start: float, end: float) -> "Log":
        """From `start` on, and before `end`."""
        return Log(
            [article for article in self.articles if start <= article.published_at < end],
            [trade for trade in self.trades if start <= trade.at < end],
            [click for click in self.clicks if start <= click.at < end],
        )

    def before(self, moment: float) -> "Log":
        return self.between(-inf, moment)

    def last(self, seconds: float) -> "Log":
        """Counted back from the latest event."""
        ends = [a.published_at for a in self.articles[-1:]] + [
            e.at for e in self.trades[-1:] + self.clicks[-1:]
        ]
        return self.between(max(ends, default=0.0) - seconds, inf)
