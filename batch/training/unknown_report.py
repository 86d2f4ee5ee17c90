"""The nightly list of companies that the news names and the master lacks."""

import csv
from collections.abc import Sequence

from models.events.types import News
from models.news.linking.linker import Linker
from models.news.linking.unknown import unknown_companies
from models.storage.location import Location
from models.storage.writing import atomically

RECENT_SECONDS = 7 * 86400
RECENT_STORIES = 20_000


def write_unknown_companies(folder: Location, linker: Linker, news: Sequence[News]) -> None:
    """From the last week of `news`, which is in time order."""
    recent = [
        each for each in news[-RECENT_STORIES:] if each.published_at > news[-1].published_at - RECENT_SECONDS
    ]
    rows = [
        (_as_text(each.name), each.stories, _as_text(each.example))
        for each in unknown_companies(linker, recent)
    ]
    # Excel reads UTF-8 only behind a byte order mark.
    with (
        atomically(folder / "unknown-companies.csv") as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([("name", "stories", "example"), *rows])


def _as_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula, and no terminal for a command."""
    plain = "".join(character if character.isprintable() else " " for character in text).strip()
    return f"'{plain}" if plain.startswith(tuple("=+-@＝＋－＠")) else plain
