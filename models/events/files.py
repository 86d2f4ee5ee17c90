"""Events from a folder of files, decoded just as they are from Kafka."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from models.errors import InputError
from models.events.decode import Decoder
from models.events.event_file import EventFile, event_files
from models.events.kinds import ACTIVITY_KINDS, CONTROLS, EVENT_KINDS, NEWS, PREFERENCES, repeat_key
from models.events.listings import Listings
from models.events.rules import CORPORATE_ACTIONS, rule_of
from models.events.settings import EventSettings
from models.events.types import (
    AccountSnapshot,
    Activity,
    Article,
    Click,
    Control,
    Impression,
    Log,
    News,
    PreferenceChange,
    Retraction,
    Rule,
    Trade,
)

log = logging.getLogger(__name__)

FILE_NAMES = {kind.name: kind.file_name for kind in EVENT_KINDS}


@dataclass
class Events:
    """Each list is in time order, without repeats. Retractions and controls are among the rules."""

    news: list[News] = field(default_factory=list)
    trades: list[Trade] = field(default_factory=list)
    clicks: list[Click] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    positions: list[AccountSnapshot] = field(default_factory=list)
    # Of files: every distinct version of each story.
    versions: list[News] = field(default_factory=list, compare=False)
    impressions: list[Impression] = field(default_factory=list)
    preferences: list[PreferenceChange] = field(default_factory=list)

    def log(self, articles: list[Article]) -> Log:
        """With `articles`, which are linked, in the place of the news."""
        actions = tuple(rule for rule in self.rules if rule.kind in CORPORATE_ACTIONS)
        activity = {kind.name: getattr(self, kind.name) for kind in ACTIVITY_KINDS}
        return Log(articles, corporate_actions=actions, **activity)


def read_folder(
    folder: Path, settings: EventSettings, listings: Listings | None = None, *, corrected: bool = True
) -> Events:
    """Any of the files may be absent, and `folder` may be one file. The first bad line raises InputError.

    Unless `corrected`, each story is as it first appeared.
    """
    decoder, now = Decoder(settings, listings), time.time()
    found: dict[str, list[Any]] = {kind.name: [] for kind in EVENT_KINDS}
    for file in event_files(folder, settings):
        # A file has no Kafka timestamps. Stories get theirs below, and a control takes effect now.
        found[file.kind.name] = list(decoded(file, decoder, now if file.kind is CONTROLS else 0.0))
    controls: list[Control | Retraction] = [one for one in found[CONTROLS.name] if isinstance(one, Control)]
    found[PREFERENCES.name] = [
        replace(one, throughout=one.at >= now) for one in found[CONTROLS.name] if not isinstance(one, Control)
    ]
    controls += [story for story in found[NEWS.name] if isinstance(story, Retraction)]
    versions = _dated_versions(story for story in found[NEWS.name] if isinstance(story, News))
    events = Events(
        _one_version_each(versions, corrected),
        rules=sorted(map(rule_of, controls), key=attrgetter("at")),
        versions=versions,
        **{kind.name: _once_each(found[kind.name]) for kind in ACTIVITY_KINDS},
    )
    if events == Events():
        names = ", ".join(FILE_NAMES.values())
        log.warning("%s has no events: only %s are read, or tables of those names", folder, names)
    return events


def decoded(file: EventFile, decoder: Decoder, received: float = 0.0) -> Iterator[Any]:
    """The file's events in the order of its lines. A bad line raises InputError."""
    file.log_notes()
    decode, name = decoder.of(file.kind), file.path.name
    for number, record in file:
        try:
            # A microsecond a line keeps the file's order among records that give no time.
            yield from decode(record, f"{name}:{number}", received and received + number * 1e-6)
        except InputError as error:
            raise InputError(f"{file.path}, line {number}: {error}") from None


def _dated_versions(stories: Iterable[News]) -> list[News]:
    """A version without `updated_at` is later than those above it in the file, unless it repeats one."""
    seen: set[tuple[str, int]] = set()
    latest: dict[str, float] = {}
    versions: dict[News, None] = {}
    for story in stories:
        content = story.id, story.content_key()
        if story.undated and content in seen:
            continue
        seen.add(content)
        if story.undated:
            just_after = latest[story.id] + 0.001 if story.id in latest else 0.0
            story = replace(story, updated_at=max(story.published_at, just_after))
        latest[story.id] = max(story.updated_at, latest.get(story.id, 0.0))
        versions[story] = None
    return list(versions)


def _one_version_each(versions: list[News], corrected: bool) -> list[News]:
    chosen: dict[str, News] = {}
    for story in versions:
        known = chosen.setdefault(story.id, story)
        if known is not story and (story.supersedes(known) if corrected else known.supersedes(story)):
            chosen[story.id] = story
    return sorted(chosen.values(), key=attrgetter("published_at"))


def _once_each(events: Iterable[Activity]) -> list[Any]:
    first: dict[object, Activity] = {}
    for event in events:
        first.setdefault((event.user_id, repeat_key(event)), event)
    return sorted(first.values(), key=attrgetter("at"))
