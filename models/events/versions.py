"""Which version of a story stands, when a producer may send any of them again."""

from collections import OrderedDict
from collections.abc import Iterable
from math import inf, nextafter
from typing import TypeVar

from msgspec.structs import replace

from models.events.types import Article, News

Version = TypeVar("Version", bound=News)

MAX_VERSIONS = 100  # Remembered of one live story.


def _without_resends(versions: Iterable[Version]) -> list[Version]:
    """Of one story's versions, in any order, those that count.

    A copy with no `updated_at` of its own is as old as the first that said the same. Otherwise an
    original that is sent again would undo its correction.
    """
    kept: dict[int, Version] = {}
    for version in sorted(versions, key=lambda version: (version.updated_at, version.undated)):
        content = version.content_key()
        if content not in kept or not version.undated:
            kept[content] = version
    return list(kept.values())


def _latest_of(versions: list[Version]) -> Version:
    latest, *others = _without_resends(versions) if len(versions) > 1 else versions
    for version in others:
        if version.supersedes(latest):
            latest = version
    return latest


def latest_versions(stories: Iterable[Version]) -> list[Version]:
    """The version that stands of each story, in the order of publication."""
    by_id: dict[str, list[Version]] = {}
    for story in stories:
        by_id.setdefault(story.id, []).append(story)
    return sorted(map(_latest_of, by_id.values()), key=lambda story: (story.published_at, story.id))


class StoryVersions:
    """The same for stories that arrive one by one. It remembers those of the last `window` seconds."""

    def __init__(self) -> None:
        self._versions: OrderedDict[str, list[Article]] = OrderedDict()
        self._standing: dict[str, Article] = {}

    def is_resend(self, story: News) -> bool:
        known = self._versions.get(story.id, ()) if story.undated else ()
        return any(
            other.updated_at <= story.updated_at and other.content_key() == story.content_key()
            for other in known
        )

    def resolve(self, articles: Iterable[Article], newest: float, window: float) -> list[Article]:
        """The versions that now stand in place of others, or of none. Each supersedes those given before."""
        while self._versions and self._standing[next(iter(self._versions))].published_at < newest - window:
            del self._standing[self._versions.popitem(last=False)[0]]
        changed = []
        for article in articles:
            versions = self._versions.setdefault(article.id, [])
            versions.append(article)
            latest, standing = article, self._standing.get(article.id)
            if standing:
                versions[:] = _without_resends(versions)[-MAX_VERSIONS:]
                latest = _latest_of(versions)
                if not latest.supersedes(standing):
                    if latest.content_key() == standing.content_key():
                        continue
                    # What stood has turned out to be a resend, which overtook the first copy.
                    latest = replace(latest, updated_at=nextafter(standing.updated_at, inf))
            self._standing[article.id] = latest
            changed.append(latest)
        return changed
