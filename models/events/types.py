"""Events once they are decoded: times are Unix seconds, ids are strings and symbols are canonical."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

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


class Article(News, frozen=True, gc=False, omit_defaults=True):
    """A story that has been linked to the graph."""

    entities: dict[str, float] = {}  # noqa: RUF012  Entity id to salience in (0, 1], most salient first.
    linker: str = ""  # The version of the linker that found them.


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

    def before(self, moment: float) -> "Log":
        return Log(
            [article for article in self.articles if article.published_at < moment],
            [trade for trade in self.trades if trade.at < moment],
            [click for click in self.clicks if click.at < moment],
        )
