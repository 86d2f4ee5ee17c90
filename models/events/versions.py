"""Which version of a story stands, when a producer may send any of them again."""

from collections.abc import Iterable
from typing import TypeVar

from models.events.types import News

Version = TypeVar("Version", bound=News)


def without_resends(versions: Iterable[Version]) -> list[Version]:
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


def latest_of(versions: list[Version]) -> Version:
    latest, *others = without_resends(versions) if len(versions) > 1 else versions
    for version in others:
        if version.supersedes(latest):
            latest = version
    return latest


def latest_versions(stories: Iterable[Version]) -> list[Version]:
    """The version that stands of each story, in the order of publication."""
    by_id: dict[str, list[Version]] = {}
    for story in stories:
        by_id.setdefault(story.id, []).append(story)
    return sorted(map(latest_of, by_id.values()), key=lambda story: (story.published_at, story.id))
