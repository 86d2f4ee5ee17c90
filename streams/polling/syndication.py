"""The stories of an RSS or Atom page, as our fields."""

import calendar
import io
import re
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import feedparser

from models.errors import InputError
from models.events.expressions import Document
from models.events.fields import text_of_html
from models.events.times import seconds
from streams.polling.download import Download, SourceFailed

_NAMES_TICKERS = re.compile(r"(?:symbol|ticker|stock)s?/?$|stock-?symbol", re.IGNORECASE)


def syndicated_stories(page: Download, zone: tzinfo) -> list[Document]:
    # Given bytes or text instead of a stream, the library would try them as a file's name or an address.
    parsed = feedparser.parse(
        io.BytesIO(page.body),
        response_headers={"content-type": page.content_type},
        sanitize_html=False,  # Only the text is kept.
        resolve_relative_uris=False,
    )
    is_cut = parsed.bozo and not page.body.rstrip().endswith(b">")
    if not parsed.entries and (is_cut or not parsed.get("version")):
        raise SourceFailed("the page is not RSS, Atom or JSON")
    if is_cut:
        parsed.entries[-1:] = []  # Its last story may have been cut short too.
    return [_story(entry, parsed.feed, zone) for entry in parsed.entries]


def _story(entry: Any, feed: Any, zone: tzinfo) -> Document:
    content = entry.get("content") or [entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    return {
        "id": entry.get("id"),
        "published_at": _time(entry, "published", zone) or _time(entry, "updated", zone),
        "title": _text(entry.get("title_detail", {})),
        "body": _text(content[0]),
        "tickers": _tickers(entry) or None,
        "url": entry.get("link"),
        "source": entry.get("source", {}).get("title") or _text(feed.get("title_detail", {})),
        "language": feed.get("language"),
    }


def _text(detail: Any) -> str:
    value: str = detail.get("value", "")
    return " ".join(value.split()) if detail.get("type") == "text/plain" else text_of_html(value)


def _time(entry: Any, name: str, zone: tzinfo) -> float | None:
    """Our own reading comes first, since the library takes a time with no zone for UTC."""
    if name not in entry:
        return None
    with suppress(InputError):
        return seconds(entry[name], zone)
    return calendar.timegm(parsed) if (parsed := entry.get(f"{name}_parsed")) else None


def _tickers(entry: Any) -> str:
    """From categories whose domain says that they are stocks, and from elements such as <nasdaq:tickers>."""
    tags = [tag["term"] for tag in entry.get("tags", ()) if _NAMES_TICKERS.search(tag.get("scheme") or "")]
    elements = [value for name, value in entry.items() if _NAMES_TICKERS.search(name)]
    return ",".join(text for text in (*tags, *elements) if text and isinstance(text, str))
