"""Events from a folder of JSON-lines files, decoded just as they are from Kafka."""

import codecs
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import ACTIVITY_KINDS, CONTROLS, EVENT_KINDS, NEWS, repeat_key
from models.events.records import MAX_RECORD_BYTES
from models.events.rules import CORPORATE_ACTIONS, rule_of
from models.events.settings import EventSettings
from models.events.types import AccountSnapshot, Activity, Article, Click, Log, News, Retraction, Rule, Trade

log = logging.getLogger(__name__)

Event = TypeVar("Event")

FILE_NAMES = {kind.name: kind.file_name for kind in EVENT_KINDS}


@dataclass
class Events:
    """Each list is in time order, without repeats. Retractions and controls are among the rules."""

    news: list[News] = field(default_factory=list)
    trades: list[Trade] = field(default_factory=list)
    clicks: list[Click] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    positions: list[AccountSnapshot] = field(default_factory=list)
    versions: list[News] = field(default_factory=list, compare=False)  # Of files: every one of each story.

    def log(self, articles: list[Article]) -> Log:
        """With `articles`, which are linked, in the place of the news."""
        actions = tuple(rule for rule in self.rules if rule.kind in CORPORATE_ACTIONS)
        activity = {kind.name: getattr(self, kind.name) for kind in ACTIVITY_KINDS}
        return Log(articles, corporate_actions=actions, **activity)


def read_folder(folder: Path, settings: EventSettings, *, corrected: bool = True) -> Events:
    """Any of the files may be absent. The first bad line raises InputError.

    Unless `corrected`, each story is as it first appeared.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; expected one with {', '.join(FILE_NAMES.values())}")
    decoder = Decoder(settings)
    # A file has no Kafka timestamps. Stories get theirs below, and a control takes effect now.
    stories = list(decoded(folder / NEWS.file_name, decoder.news))
    controls = decoded(folder / CONTROLS.file_name, decoder.control, received=time.time())
    rules = [rule_of(story) for story in stories if isinstance(story, Retraction)]
    versions = _versions(story for story in stories if isinstance(story, News))
    events = Events(
        _one_each(versions, latest=corrected),
        versions=versions,
        rules=sorted([*rules, *map(rule_of, controls)], key=attrgetter("at")),
        **{
            kind.name: _once_each(decoded(folder / kind.file_name, decoder.of(kind)))
            for kind in ACTIVITY_KINDS
        },
    )
    if events == Events():
        log.warning("%s has no events: only %s are read", folder, ", ".join(FILE_NAMES.values()))
    return events


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The number and UTF-8 bytes of each line that is not blank.

    A line past the size limit is cut just beyond it, so that the decoder still refuses it.
    """
    longest = MAX_RECORD_BYTES + 1
    try:
        # Bytes that are not UTF-8 pass through, to fail on their own line and no other.
        with path.open(errors="surrogateescape", encoding="utf-8") as lines:
            start = lines.buffer.peek(4)  # type: ignore[attr-defined]
            lines.reconfigure(encoding=marked_encoding(start) or "utf-8", errors="surrogateescape")
            for number, line in enumerate(iter(lambda: lines.readline(longest), ""), start=1):
                rest = line
                while len(rest) == longest and not rest.endswith("\n"):
                    rest = lines.readline(longest)
                record = line.strip("\ufeff\x1a \t\n") if rest is line else line
                if record:
                    yield number, record.encode(errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: the text is damaged; save it as UTF-8") from None


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes declare, as Windows tools write them."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    zeros = [byte == 0 for byte in start[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


def decoded(
    path: Path, decode: Callable[[bytes, str, float], Event], received: float = 0.0
) -> Iterator[Event]:
    """The file's events in the order of its lines, or none if it is absent. A bad line raises InputError."""
    if not path.exists():
        return
    name = path.name
    for number, record in read_lines(path):
        try:
            # A microsecond a line keeps the file's order among records that give no time.
            yield decode(record, f"{name}:{number}", received and received + number * 1e-6)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None


def _versions(stories: Iterable[News]) -> list[News]:
    """A version without `updated_at` is later than those above it in the file, unless it repeats one."""
    versions = []
    seen: set[tuple[str, int]] = set()
    latest: dict[str, float] = {}
    for story in stories:
        content = story.id, story.content_key()
        if story.undated:
            if content in seen:
                continue
            story = replace(story, updated_at=max(story.published_at, latest.get(story.id, 0) + 0.001))
        seen.add(content)
        latest[story.id] = max(latest.get(story.id, 0), story.updated_at)
        versions.append(story)
    return versions


def _one_each(versions: Iterable[News], *, latest: bool) -> list[News]:
    kept: dict[str, News] = {}
    for story in versions:
        known = kept.setdefault(story.id, story)
        if story.supersedes(known) if latest else known.supersedes(story):
            kept[story.id] = story
    return sorted(kept.values(), key=attrgetter("published_at"))


def _once_each(events: Iterable[Activity]) -> list[Any]:
    first: dict[object, Activity] = {}
    for event in events:
        first.setdefault((event.user_id, repeat_key(event)), event)
    return sorted(first.values(), key=attrgetter("at"))
