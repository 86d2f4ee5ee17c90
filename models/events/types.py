"""Events once they are decoded: times are Unix seconds, ids are strings and symbols are canonical.

The internal topics hold a user's events as arrays, so a new field goes last and has a default.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from math import inf
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

Side = Literal["buy", "sell", "short", "cover", "watch", "unwatch"]
Action = Literal["restrict", "unrestrict", "opt_out", "opt_in", "erase", "split", "rename", "pin", "unpin"]
RuleKind = Literal["retract", "restrict", "opt_out", "erase", "split", "rename", "pin"]
Level = Literal["off", "breaking", "important", "all"]  # The least that a story must matter, for an alert.
PreferenceValue = bool | int | str | tuple[str, ...]
Priority = Literal["high", "normal", "low"]

SUBJECT_SALIENCE = 0.5  # From this salience up, a story is about the entity rather than mentioning it.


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
    priority: Priority = "normal"
    language: str = ""  # In lower case, as in "en" or "zh-hans".
    entitlement: str = ""
    undated: bool = False  # The producer gave no `updated_at`, so that is when the record arrived.

    def supersedes(self, other: "News") -> bool:
        """The later version wins. What it says settles a tie, so that the order of arrival never does."""
        return self._precedence() > other._precedence()

    def content_key(self) -> int:
        """The same for two records that say the same, whenever they were sent."""
        return xxh3_64_intdigest(repr(self._precedence()[1:]).encode())

    def _precedence(self) -> tuple[Any, ...]:
        # With more tickers, more restrictions apply.
        text = self.title, self.body, self.tickers
        labels = self.entitlement, self.priority, self.language, self.url, self.source
        return self.updated_at, len(self.tickers), *text, *labels, float(self.published_at)


class Article(News, frozen=True, gc=False, omit_defaults=True):
    """A story that has been linked to the graph."""

    entities: dict[str, float] = {}
    linker: str = ""  # The version of the linker that found them.
    importance: float = 0.0  # To a holder of its subjects: see `models.news.importance.scale`.
    event: str = ""  # The kind of news, such as "results" or "deal".
    # Stocks that it names and `entities` lacks, mostly because the master does. Restrictions apply to them.
    other_symbols: tuple[str, ...] = ()

    @property
    def subjects(self) -> list[str]:
        """The entity ids of the stocks that it is about."""
        stocks = (entity for entity in self.entities if entity.startswith("stock:"))
        return [stock for stock in stocks if self.entities[stock] >= SUBJECT_SALIENCE]

    def trace(self) -> "Article":
        """What is worth keeping once the article has left the window, for the sake of those who read it."""
        return replace(self, title=self.title[:300], body=self.body[:500], url="")


class Retraction(Struct, frozen=True, gc=False):
    id: str
    at: float


class Trade(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True, tag="trade"):
    user_id: str
    symbol: str
    side: Side
    at: float
    id: str  # The producer's id, or else the record's place in its source.
    quantity: float | None = None
    price: float | None = None
    exact_quantity: str = ""  # In decimal, if it has more digits than a float holds.

    @property
    def symbols(self) -> tuple[str, ...]:
        return (self.symbol,)


class Click(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True, tag="click"):
    user_id: str
    article_id: str
    at: float
    id: str  # As for a trade.
    feed_id: str = ""

    @property
    def symbols(self) -> tuple[str, ...]:
        return ()


class Impression(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True, tag="impression"):
    """Stories that were on a user's screen, from the top."""

    user_id: str
    article_ids: tuple[str, ...]
    at: float
    id: str  # As for a trade.
    feed_id: str = ""

    @property
    def symbols(self) -> tuple[str, ...]:
        return ()


class PreferenceChange(Struct, frozen=True, gc=False, array_like=True, omit_defaults=True, tag="preferences"):
    """A `mute`, `unmute` or `preferences` control."""

    user_id: str
    # Names and values, as in ("daily_cap", 5). A mute is ("symbol:AAPL", True), and an unmute has False.
    values: tuple[tuple[str, PreferenceValue], ...]
    at: float
    id: str  # A hash of the rest.
    sequence: int = 0  # As for a `Control`.
    throughout: bool = False  # It is from a file and gave no `at`, so in a replay it holds from the start.

    @property
    def symbols(self) -> tuple[str, ...]:
        return ()


class Holding(Struct, frozen=True, gc=False):
    symbol: str
    quantity: str  # In decimal, and negative if short.
    value: float | None = None


class AccountSnapshot(Struct, frozen=True, gc=False, array_like=True, tag="positions"):
    """Everything that a user held at one moment."""

    user_id: str
    positions: tuple[Holding, ...]  # One to a symbol, and none flat.
    at: float
    id: str  # A hash of the positions and the time.

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(holding.symbol for holding in self.positions)


class Control(Struct, frozen=True, gc=False):
    """A control that every worker must know of. One that concerns a user alone is an `Activity`."""

    action: Action
    subject: str  # A symbol, a user id or an article id, as the action needs.
    at: float
    to: str = ""  # The new symbol of a rename.
    ratio: str = ""  # New shares for each old one, as in "4" or "1/3".
    sequence: int = 0  # Its offset or line number, where that orders controls of equal time.
    undated: bool = False  # The producer gave no `at`, so that is when the record arrived.
    symbol: str = ""  # A pin is for its holders, or else for everyone.
    until: float = 0.0  # When a pin ends, if ever.


class Rule(Struct, frozen=True, gc=False, omit_defaults=True):
    """A control or retraction in the form that is kept for good, which names no user."""

    kind: RuleKind
    subject: str  # An article id, a symbol, or the hash of a user id.
    at: float
    active: bool = True
    to: str = ""  # These four are as in `Control`.
    ratio: str = ""
    sequence: int = 0
    undated: bool = False
    names: tuple[str, ...] = ()  # Of a restricted stock, for the sake of any model whose master lacks it.
    symbol: str = ""  # These two are as in `Control`.
    until: float = 0.0


# What goes into one user's profile. Each has `user_id`, `at`, `id` and `symbols`.
Activity = Trade | Click | AccountSnapshot | Impression | PreferenceChange
Event = News | Retraction | Control | Activity


@dataclass(frozen=True)
class Log:
    """A stretch of history to train on or replay. Each list is in time order, without repeats."""

    articles: list[Article] = field(default_factory=list)
    # A list for each kind of activity, under the kind's name.
    trades: list[Trade] = field(default_factory=list)
    clicks: list[Click] = field(default_factory=list)
    positions: list[AccountSnapshot] = field(default_factory=list)
    corporate_actions: tuple[Rule, ...] = ()  # Splits and renames, of any time.
    impressions: list[Impression] = field(default_factory=list)
    preferences: list[PreferenceChange] = field(default_factory=list)

    @property
    def activity(self) -> dict[str, list[Any]]:
        names = (each.name for each in fields(self) if each.name not in ("articles", "corporate_actions"))
        return {name: getattr(self, name) for name in names}

    def all_activity(self) -> Iterator[Activity]:
        """Kind by kind."""
        for events in self.activity.values():
            yield from events

    def where(self, keep: Callable[[Activity], bool], articles: list[Article] | None = None) -> "Log":
        """With only some of the activity, and with other articles if they are given."""
        activity = {name: list(filter(keep, events)) for name, events in self.activity.items()}
        kept = self.articles if articles is None else articles
        return Log(kept, corporate_actions=self.corporate_actions, **activity)

    def between(self, start: float, end: float) -> "Log":
        """From `start` on, and before `end`."""
        articles = [article for article in self.articles if start <= article.published_at < end]
        return self.where(lambda event: start <= event.at < end, articles)

    def before(self, moment: float) -> "Log":
        return self.between(-inf, moment)

    def last(self, seconds: float) -> "Log":
        """Counted back from the latest event."""
        return self.between(max(self.end_times(), default=0.0) - seconds, inf)

    def end_times(self) -> list[float]:
        """The first and last time of each list. Not of preferences, which may be dated as they were read."""
        lists = (events for events in self.activity.values() if events and events is not self.preferences)
        times = [event.at for events in lists for event in (events[0], events[-1])]
        return times + [article.published_at for article in self.articles[:1] + self.articles[-1:]]
