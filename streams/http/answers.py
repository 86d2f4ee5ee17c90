"""The bodies that the routes give."""

from msgspec import Struct

from models.alerts.messages import Alert
from models.embedding.related import RelatedStock
from streams.feeds.encoding import Feed
from streams.feeds.items import Headline


class StoryPage(Feed):
    """A page of a list of stories. `user_id` is empty if the request named no user."""

    next: str | None


class AlertPage(Struct):
    """A page of a user's alerts, newest first."""

    items: list[Alert]
    next: str | None


class FullArticle(Headline):
    """A story. `entities` gives the salience of each, and `versions` are the others of its thread."""

    body: str
    language: str
    updated_at: str
    event: str
    entities: dict[str, float]
    entity_names: dict[str, str]
    versions: list[Headline]


class RelatedStockList(Struct):
    """The stocks nearest to one, nearest first."""

    symbol: str
    related: list[RelatedStock]


class EventCounts(Struct):
    trades: int
    clicks: int


class SymbolActivity(Struct):
    trades: int
    last_at: str


class Mutes(Struct):
    symbols: list[str]
    sources: list[str]
    article_ids: list[str]


class UserProfile(Struct):
    """A position's quantity is null if it is unknown, and negative if it is short."""

    user_id: str
    events: EventCounts
    holdings: list[str]
    positions: dict[str, int | float | None]
    watching: list[str]
    symbols: dict[str, SymbolActivity]
    articles_read: int
    last_active_at: str | None
    mutes: Mutes
    preferences: dict[str, str | int | list[str]]
