"""How to reach the brokers, and the topics on them: the [kafka_client] and [topics] tables."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from models.events.kinds import KIND_NAMED, with_field_per_kind

TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,200}")
SAFE_URL = re.compile(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?/")
EXTENSION = r"([A-Za-z]+)=([!-+\--~]+)"  # A value is printable ASCII, without spaces or commas.
EXTENSIONS = re.compile(rf"{EXTENSION}(, *{EXTENSION})*")
INPUTS = tuple(KIND_NAMED)
ROLES = (
    *INPUTS,
    *("articles", "activity", "overflow", "rules", "served"),
    *("recommendations", "alerts", "recalls", "dead_letters"),
)
SHARED = (*INPUTS, "activity", "overflow")  # The workers divide these among them.


@dataclass(frozen=True)
class KafkaSettings:
    protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"  # For SASL.
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    # OAUTHBEARER takes its tokens from one of these three.
    token_url: str | None = None  # An OAuth server, with the username and password as the client's.
    token_file: Path | None = None
    aws_region: str | None = None  # Amazon MSK's IAM.
    scope: str | None = None
    extensions: str | None = None  # name=value, separated by commas.
    ca_file: Path | None = None  # Who signed the brokers' certificates, if not an authority the system knows.
    cert_file: Path | None = None  # This client's certificate, for brokers that ask for one.
    key_file: Path | None = None  # Its key, unless that is in cert_file.
    connect_seconds: float = 10.0  # How long a command tries to reach the brokers.

    def __post_init__(self) -> None:
        self._check_oauth()
        if self.uses_sasl and not (self.token_file or self.aws_region or (self.username and self.password)):
            raise ValueError(f"protocol {self.protocol} needs a username and a password")
        # Ignoring these would leave someone believing that the connection is protected.
        if not self.uses_sasl and (self.username or self.password):
            raise ValueError('a username or password needs protocol = "SASL_SSL" or "SASL_PLAINTEXT"')
        if not self.uses_tls and (self.ca_file or self.cert_file):
            raise ValueError('ca_file and cert_file need protocol = "SSL" or "SASL_SSL"')
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if not self.connect_seconds > 0:
            raise ValueError("connect_seconds must be above 0")

    def _check_oauth(self) -> None:
        sources = sum(map(bool, (self.token_url, self.token_file, self.aws_region)))
        if not self.uses_oauth and (sources or self.scope or self.extensions):
            raise ValueError('the settings for tokens need mechanism = "OAUTHBEARER" and a SASL protocol')
        if self.uses_oauth and sources != 1:
            raise ValueError("mechanism OAUTHBEARER needs one of token_url, token_file and aws_region")
        if self.token_url and not SAFE_URL.match(self.token_url):
            raise ValueError("token_url must start with https://, as the password is sent there")
        if self.extensions and not EXTENSIONS.fullmatch(self.extensions):
            raise ValueError("extensions must be like 'logicalCluster=lkc-1, identityPoolId=pool-2'")

    @property
    def sasl_extensions(self) -> dict[str, str]:
        return dict(re.findall(EXTENSION, self.extensions or ""))

    @property
    def uses_oauth(self) -> bool:
        return self.uses_sasl and self.mechanism == "OAUTHBEARER"

    @property
    def uses_sasl(self) -> bool:
        return self.protocol.startswith("SASL")

    @property
    def uses_tls(self) -> bool:
        return self.protocol.endswith("SSL")


@dataclass(frozen=True)
@with_field_per_kind(str, lambda name: name)
class TopicSettings:
    # Each topic's name, which follows the prefix.
    articles: str = "articles"
    activity: str = "activity"
    overflow: str = "overflow"
    rules: str = "rules"
    served: str = "served"
    recommendations: str = "recommendations"
    alerts: str = "alerts"
    recalls: str = "recalls"
    dead_letters: str = "dead-letters"

    # The rest applies only when a topic is made.
    partitions: int = 6  # The most workers that can share the load.
    replicas: int = 3  # Or as many as there are brokers, if that is fewer.
    retention_days: float = 7.0  # Of the topics that are not compacted, except articles.
    article_retention_days: float = 30.0  # A starting worker reads its window from here.
    feed_retention_days: float = 7.0  # Before `recommendations` is compacted. The audit trail reads it.

    def __post_init__(self) -> None:
        roles: dict[str, str] = {}
        for role in ROLES:
            name = getattr(self, role)
            if not TOPIC_NAME.fullmatch(name):
                raise ValueError(f"{role} must be a topic name: letters, digits, '.', '_' and '-'")
            if roles.setdefault(name, role) != role:
                raise ValueError(f"{roles[name]} and {role} cannot share the topic {name}")
        for size in ("partitions", "replicas", "retention_days", "article_retention_days"):
            if not 0 < getattr(self, size) <= 10_000:
                raise ValueError(f"{size} must be above 0 and at most 10,000")
        if not 0 <= self.feed_retention_days <= 10_000:
            raise ValueError("feed_retention_days must be from 0 to 10,000")
