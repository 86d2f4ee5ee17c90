"""The archive under a home, for callers that work without one too."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from models.events.files import Events
from models.events.types import Rule
from models.storage.location import Location

if TYPE_CHECKING:
    from batch.archive.archive import Archive


def open_archive(home: Location) -> "Archive | None":
    if not (home / "archive").exists():
        return None
    from batch.archive.archive import Archive  # It brings polars, which is slow to import.

    return Archive(home / "archive")


def with_stored_rules(events: Events, home: Location, unarchived: Iterable[Rule] = ()) -> Events:
    """The archive's rules hold for files too: an old export must not bring back an erased user."""
    archive = open_archive(home)
    rules = [*events.rules, *(archive.rules() if archive else ()), *unarchived]
    return replace(events, rules=list(dict.fromkeys(rules)))
