"""The routes and their guard, over loopback, on a real engine."""

import time

import pytest
from aiohttp.test_utils import TestClient, TestServer

from models.errors import InputError
from models.events.keys import key_of
from models.events.types import News, Trade
from models.ranking.settings import FeedSettings
from models.registry.registry import Registry
from models.replay import Replay
from streams.http.server import application, serve

GUARDED = [
    "/v1/users/u/feed",
    "/v1/users/u/profile",
    "/v1/search?q=apple",
    "/v1/articles/n",
    "/v1/console/stories",
]


class Replayed:
    def __init__(self, model, folder):
        self._replay = Replay(model, FeedSettings())
        for event in model.linker.link([News("n", time.time(), "Apple rises")]):
            self._replay.add(event)
        self._replay.add(Trade("u", "AAPL", "buy", time.time(), "t"))
        self.engine, self.registry, self.waiting = self._replay.engine, Registry(folder), []

    def waiting_for(self):
        return self.waiting

    async def profiles(self, user_ids):
        if "while-redis-hangs" in user_ids:
            raise TimeoutError
        return [self._replay.profiles.get(user_id, b"") for user_id in user_ids]

    async def record_served(self, user_id, body):
        if user_id == "while-kafka-hangs":
            raise TimeoutError("kafka")

    async def symbols(self, user_id, keys):
        return {key_of("AAPL"): "AAPL"}


@pytest.fixture
def source(model, tmp_path):
    return Replayed(model, tmp_path)


@pytest.fixture
def get(source, run):
    """Always listens on loopback: `host` is only what the app is told."""

    async def request(path, host="127.0.0.1", token=None, **headers):
        async with TestClient(TestServer(application(source, host, token))) as client:
            response = await client.get(path, headers=headers)
            await response.read()
            response.parsed = await response.json() if response.content_type == "application/json" else None
            return response

    return lambda *arguments, **options: run(request(*arguments, **options))


def test_a_user_has_a_feed_and_a_profile_and_a_stranger_only_a_feed(get):
    feed = get("/v1/users/u/feed")
    assert feed.parsed["items"][0]["article_id"] == "n"
    assert feed.headers["Cache-Control"] == "no-store"
    assert get("/v1/users/u/profile").parsed["events"] == {"trades": 1, "clicks": 0}
    assert get("/v1/users/stranger/feed").parsed["items"][0]["article_id"] == "n"
    assert get("/v1/users/stranger/profile").status == 404


@pytest.mark.parametrize("path", GUARDED)
def test_without_a_token_users_are_served_on_loopback_only(get, path):
    assert get(path).status == get(path, host="::1", Host="[::1]:6066").status == 200
    assert get(path, host="0.0.0.0").status == 403
    assert get(path, Host="rebound.example").status == 403


@pytest.mark.parametrize("path", GUARDED)
def test_a_token_is_needed_wherever_one_is_set(get, path):
    assert get(path, token="s3cret").status == 401
    for wrong in ("Bearer", "Bearer s3cre", "Basic s3cret", "Bearer sécret"):
        assert get(path, token="s3cret", Authorization=wrong).status == 401
    assert get(path, host="0.0.0.0", token="s3cret", Authorization="bearer s3cret").status == 200


def test_probes_and_metrics_need_no_token(get):
    for path in ("/healthz", "/readyz", "/metrics", "/console/", "/openapi.json"):
        assert get(path, host="0.0.0.0", token="s3cret").status == 200


def test_nothing_is_served_until_it_is_ready(get, source):
    assert get("/v1/users/while-redis-hangs/feed").status == 503
    source.waiting = ["kafka"]
    assert get("/readyz").parsed == {"ready": False, "waiting_for": ["kafka"]}
    assert {get(path).status for path in ("/readyz", *GUARDED)} == {503}
    assert get("/healthz").status == 200


def test_a_port_in_use_is_named(source, run):
    runner = run(serve(source, "127.0.0.1:0", None))
    address = "{}:{}".format(*runner.addresses[0])
    with pytest.raises(InputError, match=f"{address}.*TICKERFEED_HTTP"):
        run(serve(source, address, None))
    run(runner.cleanup())


def test_a_list_is_not_served_unless_the_audit_trail_has_it(get):
    answer = get("/v1/users/while-kafka-hangs/feed")
    assert (answer.status, answer.parsed["error"]) == (503, "not ready: waiting for kafka")
