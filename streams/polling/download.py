"""One conditional request for a source's page."""

import time
from contextlib import suppress
from datetime import UTC
from http import HTTPStatus
from ipaddress import ip_address
from typing import NamedTuple

import aiohttp
from yarl import URL

from models.errors import InputError
from models.events.times import seconds
from streams.polling.settings import IngestSettings, NewsSource

MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {
    "User-Agent": "Tickerfeed",
    "Accept": "application/json, application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.5",
}
_JSON_ONLY = {"Accept": "application/json"}  # Some vendors serve XML too, and take no list here.


class SourceFailed(Exception):
    """Its message has no address in it, nor anything that the server said, since either may hold a key."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Download(NamedTuple):
    body: bytes
    content_type: str
    conditions: dict[str, str]  # The headers that ask for this page only if it has changed.


def session_for(source: NewsSource, settings: IngestSettings) -> aiohttp.ClientSession:
    """Each source has its own connections. The environment's proxy is used, except for this host."""
    timeout = aiohttp.ClientTimeout(total=settings.timeout_seconds)
    headers = _HEADERS | (_JSON_ONLY if source.preset else {})
    return aiohttp.ClientSession(timeout=timeout, headers=headers, trust_env=not _is_this_host(source.host))


async def download(
    session: aiohttp.ClientSession, source: NewsSource, conditions: dict[str, str], max_bytes: int
) -> Download | None:
    """None if the page has not changed."""
    try:
        first = url = URL(source.url)
        for _ in range(MAX_REDIRECTS + 1):
            # aiohttp would follow a redirect itself, and take a key in a header to the other site.
            headers = conditions | (source.headers if url.origin() == first.origin() else {})
            async with session.get(url, headers=headers, allow_redirects=False) as response:
                if response.status not in _REDIRECTS or "Location" not in response.headers:
                    return await _read(response, max_bytes)
                url = url.join(URL(response.headers["Location"]))
        raise SourceFailed("too many redirects")
    except TimeoutError:
        raise SourceFailed("no whole answer in time") from None
    except aiohttp.ClientSSLError:
        raise SourceFailed("TLS failed: its certificate may be untrusted") from None
    except aiohttp.ClientConnectorError:
        raise SourceFailed("cannot connect") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise SourceFailed(f"the request failed ({type(error).__name__})") from None


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> Download | None:
    if response.status in (HTTPStatus.NOT_MODIFIED, HTTPStatus.NO_CONTENT):
        return None
    if response.status != HTTPStatus.OK:
        advice = "; check its key" if response.status in (401, 403) else ""
        raise SourceFailed(
            f"HTTP {response.status}{advice}", _wait_asked(response.headers.get("Retry-After", ""))
        )
    body = bytearray()
    async for chunk in response.content.iter_chunked(1 << 16):
        body += chunk
        if max(len(body), response.content_length or 0) > max_bytes:
            raise SourceFailed("the page is over [ingest] max_megabytes")
    asked_by = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
    conditions = {
        ours: response.headers[theirs] for theirs, ours in asked_by.items() if theirs in response.headers
    }
    return Download(bytes(body), response.headers.get("Content-Type", ""), conditions)


def _wait_asked(retry_after: str) -> float:
    """It is seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after[:9])
    with suppress(InputError):
        return seconds(retry_after, UTC) - time.time()
    return 0.0


def _is_this_host(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
