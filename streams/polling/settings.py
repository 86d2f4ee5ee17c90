"""Which news to poll: the [ingest] table. No message quotes an address, which may hold a key."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from models.errors import InputError
from models.events.kinds import NEWS
from models.events.settings import checked_paths, is_time_zone

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SHORTEST_SECONDS = 0.1


@dataclass(frozen=True)
class NewsSource:
    url: str = field(repr=False)  # ${NAME} here and in a header stands for that environment variable.
    name: str = ""  # For the log, and for stories that name no source.
    preset: str = ""
    fields: dict[str, str] = field(default_factory=dict)  # As [events.news], for JSON.
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    time_zone: str | None = None  # These two default to those of [events] and [ingest].
    every_seconds: float | None = None

    def __post_init__(self) -> None:
        if not (_VARIABLE.match(self.url) or self.host):
            raise ValueError("url must start with http:// or https:// and a host")
        if self.time_zone and not is_time_zone(self.time_zone):
            raise ValueError(f"time_zone {self.time_zone!r} is not a zone such as 'Asia/Shanghai'")
        if self.every_seconds is not None and self.every_seconds < _SHORTEST_SECONDS:
            raise ValueError(f"every_seconds must be at least {_SHORTEST_SECONDS}")
        _ = self.paths

    @property
    def host(self) -> str:
        try:
            address = urlsplit(self.url)
            return address.hostname or "" if address.scheme in ("http", "https") else ""
        except ValueError:
            return ""

    @property
    def paths(self) -> dict[str, str]:
        return checked_paths(NEWS, {"preset": self.preset} | self.fields)

    def with_secrets(self, environment: Mapping[str, str]) -> "NewsSource":
        def value(variable: re.Match[str]) -> str:
            if not environment.get(variable[1]):
                raise ValueError(f"the environment variable {variable[1]} is not set")
            return environment[variable[1]].strip()

        headers = {name: _VARIABLE.sub(value, text) for name, text in self.headers.items()}
        return replace(self, url=_VARIABLE.sub(value, self.url), headers=headers)


@dataclass(frozen=True)
class IngestSettings:
    sources: tuple[NewsSource, ...] = ()
    every_seconds: float = 60.0
    timeout_seconds: float = 30.0
    max_megabytes: float = 10.0  # Of one response, unpacked.

    def __post_init__(self) -> None:
        for name in ("every_seconds", "timeout_seconds", "max_megabytes"):
            if getattr(self, name) < _SHORTEST_SECONDS:
                raise ValueError(f"{name} must be at least {_SHORTEST_SECONDS}")

    def with_addresses(self, urls: Sequence[str]) -> "IngestSettings":
        """With a source for each address too, and with every ${NAME} filled in."""
        try:
            sources = (*self.sources, *map(NewsSource, urls))
            return replace(self, sources=tuple(source.with_secrets(os.environ) for source in sources))
        except ValueError as error:
            raise InputError(f"a news source: {error}") from None
