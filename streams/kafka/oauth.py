"""Tokens for SASL/OAUTHBEARER: from an OAuth server, from a file, or signed for Amazon MSK's IAM."""

import asyncio
import base64
import time
from functools import cache
from http.client import HTTPException
from threading import Lock
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec
from aiokafka.abc import AbstractTokenProvider as AsyncTokenProvider
from kafka.net.sasl.oauth import AbstractTokenProvider

from models.errors import InputError
from streams.kafka.settings import KafkaSettings

RENEW_AT = 0.8  # Of a token's life.
MOST_BYTES = 1 << 20


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 300.0


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """For kafka-python. A failure is a ConnectionError, so workers wait it out as they do a broker's."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings, self._lock = settings, Lock()
        self._token, self._renew_at, self._expires_at = "", 0.0, 0.0

    def token(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                try:
                    self._token, seconds = self._fetch()
                    self._renew_at, self._expires_at = now + RENEW_AT * seconds, now + seconds
                except ConnectionError:
                    if now >= self._expires_at:
                        raise
            return self._token

    def extensions(self) -> dict[str, str]:
        return self._settings.sasl_extensions

    def _fetch(self) -> tuple[str, float]:
        """A token, and the seconds that it lasts."""
        if self._settings.aws_region:
            return _sign_for_msk(self._settings.aws_region)
        if path := self._settings.token_file:
            try:
                return path.read_text("utf-8-sig").strip(), 0  # Whoever writes it renews it.
            except (OSError, UnicodeDecodeError) as error:
                raise ConnectionError(f"cannot read token_file in [kafka_client]: {error}") from None
        return _ask_server(self._settings)


class AsyncTokens(AsyncTokenProvider):  # type: ignore[misc]
    """The same tokens, for aiokafka."""

    def __init__(self, tokens: TokenProvider) -> None:
        self._tokens = tokens

    async def token(self) -> str:
        return await asyncio.to_thread(self._tokens.token)

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions()


@cache
def tokens_for(settings: KafkaSettings) -> TokenProvider:
    """All the clients in a process share one token."""
    return TokenProvider(settings)


def _ask_server(settings: KafkaSettings) -> tuple[str, float]:
    """OAuth's client credentials grant."""
    form = {"grant_type": "client_credentials"} | ({"scope": settings.scope} if settings.scope else {})
    request = Request(str(settings.token_url), urlencode(form).encode())
    login = f"{quote_plus(settings.username or '')}:{quote_plus(settings.password or '')}"
    request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    try:
        with urlopen(request, timeout=settings.connect_seconds) as response:
            # Not strict, as some servers give `expires_in` as text.
            grant = msgspec.json.decode(response.read(MOST_BYTES), type=_Grant, strict=False)
    except (OSError, HTTPException, msgspec.DecodeError) as error:
        advice = "check token_url, username, password and scope in [kafka_client]"
        raise ConnectionError(f"the OAuth server gave no token for Kafka ({error}): {advice}") from None
    return grant.access_token, grant.expires_in


def _sign_for_msk(region: str) -> tuple[str, float]:
    try:
        from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token
    except ImportError:
        raise InputError("aws_region in [kafka_client] needs `pip install 'tickerfeed[msk]'`") from None
    try:
        token, expires_ms = generate_auth_token(region)
    except Exception as error:  # The signer lets through whatever botocore raises.
        raise ConnectionError(f"cannot sign in to MSK with this process's AWS credentials: {error}") from None
    return token, expires_ms / 1000 - time.time()
