"""What a linker has learned from, which decides when it must learn again."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from models.events.types import News
from models.news.linking.settings import LinkingSettings
from models.news.linking.usage import NameUsage
from models.news.subjects.salience import SubjectStatistics
from models.news.tagger.examples import Example

GROWTH = 1.5  # Learn again once there is this many times as much news, or as many stocks.


class TrainingRecord(Struct, frozen=True):
    stories: int = 0
    newest: float = 0.0  # When the last of them was published.
    stocks: int = 0
    tagger_tokens: int = 0  # The setting in force, or 0 with the tagger turned off.
    note: str = ""  # What the tagger was trained on, or why there is none.
    usage: NameUsage = NameUsage()
    labelled: list[Example] = []  # Kept, so that later nights need not be given them again.
    subjects: SubjectStatistics = SubjectStatistics()

    def is_current(
        self, news: Sequence[News], stocks: int, labelled: list[Example], settings: LinkingSettings
    ) -> bool:
        newest = max((story.published_at for story in news), default=0.0)
        return (
            labelled == self.labelled
            and self.tagger_tokens == settings.tagger * settings.tagger_tokens
            and len(news) <= GROWTH * self.stories
            and stocks <= GROWTH * self.stocks
            and newest - self.newest < settings.relearn_days * 86400
        )

    def summary(self) -> dict[str, Any]:
        return {
            "note": self.note,
            "stories": self.stories,
            "labelled": len(self.labelled),
            "nicknames": sum(map(len, self.usage.nicknames.values())),
        }
