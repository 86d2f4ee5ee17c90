"""What a source has sent already, kept on disk so that a restart repeats and redates nothing."""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from models.disk import atomically, locked
from models.events.expressions import Document
from models.events.records import MAX_SECONDS_AHEAD

log = logging.getLogger(__name__)

FORMAT = 1
REMEMBERED = 2000  # Stories that have left the page, in case they come back.


class SentStory(msgspec.Struct, array_like=True):
    digest: str
    published_at: float


class SourceProgress(msgspec.Struct):
    format: int = FORMAT
    conditions: dict[str, str] = {}  # The headers of the next request.
    sent: dict[str, SentStory] = {}  # By id, those on the latest page last.

    @classmethod
    def load(cls, path: Path) -> "SourceProgress":
        """Without a usable file the page is sent again, and workers drop the repeats."""
        with suppress(OSError, msgspec.DecodeError):
            if (stored := msgspec.json.decode(path.read_bytes(), type=cls)).format == FORMAT:
                return stored
        return cls()

    def save(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked(path.parent), atomically(path) as draft:
                draft.write_bytes(msgspec.json.encode(self))
        except OSError as error:
            log.warning("cannot write %s, so a restart will send this page again: %s", path, error.strerror)

    def after(
        self, stories: list[Document], conditions: dict[str, str], now: float
    ) -> tuple[list[Document], "SourceProgress"]:
        """The page's new and changed stories, oldest first, and the progress once they are sent."""
        news, on_page = [], {}
        for story in _one_version_each(stories):
            digest = xxh3_64_hexdigest(msgspec.json.encode(story | {"updated_at": None}))
            known = self.sent.get(story["id"])
            published_at = story["published_at"]
            if published_at is None or published_at > now + MAX_SECONDS_AHEAD:
                published_at = known.published_at if known else now  # As old as its first sighting.
            on_page[story["id"]] = (
                known if known and known.digest == digest else SentStory(digest, published_at)
            )
            if not known or known.digest != digest:
                # Many sites correct a story and leave its times alone, and the correction must still win.
                updated_at = now if known else story["updated_at"] and min(story["updated_at"], now)
                news.append(story | {"published_at": published_at, "updated_at": updated_at})
        earlier = [pair for pair in self.sent.items() if pair[0] not in on_page][-REMEMBERED:]
        news.sort(key=lambda story: story["published_at"])
        return news, SourceProgress(FORMAT, conditions, dict(earlier) | on_page)


def _one_version_each(stories: list[Document]) -> list[Document]:
    """A retraction stands, or else the later version, or else the one higher on the page."""
    kept: dict[str, Document] = {}
    for story in sorted(stories, key=lambda story: (not story["retracted"], -(story["updated_at"] or 0))):
        kept.setdefault(story["id"], story)
    return list(kept.values())
