"""How to reach the Schema Registry, and which outputs go through it: the [schema_registry] table."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

_URL = re.compile(r"https?://[^\s@?#,/]+(/[^\s@?#,]*)?")


@dataclass(frozen=True)
class SchemaRegistrySettings:
    url: str | None = None  # Or several, separated by commas, which are tried in turn.
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    avro_outputs: tuple[Literal["recommendations", "alerts", "recalls"], ...] = ()

    def __post_init__(self) -> None:
        # The URL is shown in logs, so it may hold no credentials.
        if not all(map(_URL.fullmatch, self.urls)):
            raise ValueError("url must be http[s]://host[:port][/path]; give username and password apart")
        if not self.url and (self.avro_outputs or self.username):
            raise ValueError("avro_outputs and username need a url")
        if bool(self.username) != bool(self.password):
            raise ValueError("username and password go together")
        if (self.ca_file or self.cert_file) and not self.uses_tls:
            raise ValueError("ca_file and cert_file need a url that starts with https://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")

    @property
    def urls(self) -> list[str]:
        return [url.strip() for url in self.url.split(",")] if self.url else []

    @property
    def uses_tls(self) -> bool:
        return bool(self.url) and all(url.startswith("https://") for url in self.urls)
