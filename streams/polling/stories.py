"""From a source's page to stories with ids that stay the same from one poll to the next."""

from codecs import BOM_UTF8
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit
from zoneinfo import ZoneInfo

from xxhash import xxh3_64_hexdigest

from models.errors import InputError
from models.events.expressions import Document
from models.events.fields import flag_of, id_of, story_id
from models.events.json_text import parse_json
from models.events.kinds import NEWS
from models.events.mapping import RecordMapper
from models.events.presets import PRESETS
from models.events.settings import EventSettings
from models.events.sides import SideWords
from models.events.times import seconds
from streams.polling.download import Download, SourceFailed
from streams.polling.settings import NewsSource
from streams.polling.syndication import syndicated_stories

MAX_BODY_CHARACTERS = 100_000  # So that a record stays under its limit in any script.


class PageReader:
    def __init__(self, source: NewsSource, settings: EventSettings) -> None:
        self._source = source
        self._zone, self._date_order = ZoneInfo(source.time_zone or settings.time_zone), settings.date_order
        address = urlsplit(source.url)
        # Without the user name and the query, which may hold a key.
        self._base = f"{address.scheme}://{address.netloc.rpartition('@')[2]}/"
        # A vendor's ids hold across its pages. Another site's may be counters, which hold on that page alone.
        self._id_scope = source.preset or xxh3_64_hexdigest(f"{source.host}{address.path}".encode())[:8]
        self.problems: list[str] = []  # With items of the latest page.

    def stories(self, page: Download) -> list[Document]:
        self.problems = []
        is_json = page.body.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"["))
        items = self._json_items(page.body) if is_json else syndicated_stories(page, self._zone)
        stories = []
        for ours in items:
            try:
                stories.append(self._finished(ours))
            except InputError as error:
                self.problems.append(str(error))
        if self.problems and not stories:
            # Some vendors answer a wrong key or a spent quota with status 200 and a note.
            raise SourceFailed(
                f"the page has no stories ({self.problems[0]}); check its key, preset and fields"
            )
        return stories

    def _json_items(self, body: bytes) -> list[Document]:
        try:
            document = parse_json(body, repair=True)
            mapper = RecordMapper(NEWS, self._paths_for(document), SideWords({}))
            items = list(mapper.items(document)) if document != [] else []
        except InputError as error:
            raise SourceFailed(str(error)) from None
        found = []
        for item in items:
            try:
                found.append(mapper.fields(item))
            except InputError as error:
                self.problems.append(str(error))
        return [ours for ours in found if ours is not None]

    def _paths_for(self, document: Any) -> dict[str, str]:
        paths = self._source.paths
        if not isinstance(document, dict) or "each" in paths:
            return paths
        if "jsonfeed.org" in str(document.get("version")):
            return PRESETS["news"]["jsonfeed"] | paths
        lists = [key for key, value in document.items() if isinstance(value, list) and key != "tickers"]
        return paths | {"each": lists[0]} if len(lists) == 1 and "id" not in document else paths

    def _finished(self, ours: Document) -> Document:
        is_retraction = flag_of(ours.get("retracted"), "retracted")
        if not (ours.get("title") or ours.get("body") or (is_retraction and ours.get("id") is not None)):
            raise InputError("an item has neither a title nor a body")
        for name in ("published_at", "updated_at"):
            ours[name] = self._time(ours.get(name), name) if not is_retraction else None
        if isinstance(ours.get("body"), str):
            ours["body"] = ours["body"][:MAX_BODY_CHARACTERS]
        ours |= {"url": self._link(ours.get("url")), "retracted": is_retraction or None}
        return ours | {
            "id": self._id(ours),
            "source": self._source.name or ours.get("source") or self._source.host,
        }

    def _time(self, value: Any, name: str) -> float | None:
        if not value or not isinstance(value, str | int | float):
            return None
        try:
            return seconds(value, self._zone, self._date_order)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _link(self, link: Any) -> str | None:
        """Only a link to a web page is passed on to customers."""
        with suppress(ValueError):
            if link and isinstance(link, str):
                whole = urljoin(self._base, link.strip())
                return whole if whole.lower().startswith(("http://", "https://")) else None
        return None

    def _id(self, ours: Document) -> str:
        if ours.get("id") in (None, "") or not isinstance(ours["id"], str | int | float):
            return story_id(ours)
        theirs = id_of(ours["id"], "id")
        if ":" in theirs or len(theirs) > 100:  # An address or a URN, which is the same on every page.
            return xxh3_64_hexdigest(theirs.encode())
        return f"{self._id_scope}-{theirs}"
