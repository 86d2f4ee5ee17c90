"""What the demo needs of the place where it runs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from models.alerts.messages import Alert
from models.events.types import Activity
from streams.feeds.encoding import Feed
from tickerfeed.demo.day import Event

Market = Iterator[tuple[float, list[Event]]]


class Venue(Protocol):
    def send(self, events: Sequence[Event]) -> None:
        """Returns once they have been taken in."""

    def feed_after(self, event: Activity) -> Feed:
        """Sends a user's trade or click, and gives the feed that it brings them."""

    def alert(self, user_id: str, article_id: str) -> Alert:
        """The alert that a story, already sent, brought the user."""

    def why_no_alert(self, user_id: str, article_id: str) -> str:
        """As the console answers."""

    def swap(self, version: str) -> None:
        """Returns once the published model is being served."""

    def serve(self, market: Market, on_listening: Callable[[], None]) -> None:
        """Serves HTTP and plays the market, until interrupted."""
