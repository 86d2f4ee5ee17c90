"""What a repair reads from the batch layer, which `tickerfeed/` hands to it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from models.events.types import Activity, Article, News, Rule


class History(Protocol):
    """Its calls block, and so are made in a thread."""

    @property
    def offsets(self) -> Mapping[tuple[str, int], int]:
        """How far the archive reaches, by topic id and partition."""

    @property
    def has_gaps(self) -> bool:
        """Whether the archive is known to lack some of the users' events."""

    def rules(self) -> list[Rule]:
        """From the archive and the topic."""

    def activity(self) -> Iterator[tuple[float, Sequence[Activity]]]:
        """The archive's events, with repeats, in lots, each with the latest time that it can have arrived."""

    def news(self) -> Iterator[Sequence[News]]:
        """The archive's stories, in lots."""

    def link(self, news: Sequence[News]) -> list[Article]: ...

    def articles(self) -> Iterator[Sequence[Article]]:
        """The stories that the topic still has, in lots."""


class HistorySource(Protocol):
    def has_archive(self) -> bool:
        """Cheap, unlike `open`."""

    def open(self) -> History: ...
