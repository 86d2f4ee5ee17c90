import base64
import sys
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from models.errors import InputError
from streams.kafka.oauth import TokenProvider
from streams.kafka.settings import KafkaSettings
from tests.cluster.oauth_server import OAuthServer


def oauth(**fields):
    return KafkaSettings("SASL_SSL", "OAUTHBEARER", **fields)


def test_a_token_is_shared_renewed_early_and_kept_while_the_server_is_down(monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    with OAuthServer("feed", "secret", token_seconds=100) as server:
        tokens = TokenProvider(oauth(token_url=server.url, username="feed", password="secret"))
        first = tokens.token()
        assert (tokens.token(), server.granted) == (first, 1)
        now += 90
        assert (second := tokens.token()) != first
        now, server.down = now + 90, True
        assert tokens.token() == second
        now += 20
        with pytest.raises(ConnectionError, match="503"):
            tokens.token()


def test_an_msk_token_is_a_signed_request_to_connect(monkeypatch):
    """Signing needs no network. The keys are made up."""
    keys = {"AWS_ACCESS_KEY_ID": "AKIDMADEUP", "AWS_SECRET_ACCESS_KEY": "made-up"}
    for name, value in (keys | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    tokens = TokenProvider(oauth(aws_region="eu-west-1"))
    url = urlsplit(base64.urlsafe_b64decode(tokens.token() + "==").decode())
    query = parse_qs(url.query)
    assert (url.hostname, query["Action"]) == ("kafka.eu-west-1.amazonaws.com", ["kafka-cluster:Connect"])
    assert query["X-Amz-Credential"][0].startswith("AKIDMADEUP/") and query["X-Amz-Signature"]


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer.MSKAuthTokenProvider", None)
    with pytest.raises(InputError, match=r"tickerfeed\[msk\]"):
        TokenProvider(oauth(aws_region="eu-west-1")).token()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "needs one of"),
        ({"aws_region": "eu-west-1", "token_url": "https://login.invalid/"}, "needs one of"),
        ({"token_url": "https://login.invalid/"}, "username and a password"),
        ({"token_url": "http://localhost.invalid/", "username": "a", "password": "b"}, "https"),
        ({"aws_region": "eu-west-1", "extensions": "a=b\x01auth=c"}, "extensions"),
    ],
)
def test_settings_that_cannot_work_are_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        oauth(**fields)


def test_extensions_are_read_as_pairs():
    assert oauth(aws_region="x", extensions="a=b-1, c=d=e").sasl_extensions == {"a": "b-1", "c": "d=e"}
