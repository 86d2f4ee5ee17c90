import re
from pathlib import Path

import pytest

from models.errors import InputError
from tickerfeed.settings import Settings, load_settings


@pytest.fixture
def load(tmp_path):
    def load(toml="", **variables):
        (tmp_path / "tickerfeed.toml").write_bytes(toml if isinstance(toml, bytes) else toml.encode())
        return load_settings(tmp_path, {f"TICKERFEED_{name}": value for name, value in variables.items()})

    return load


def test_defaults_stay_on_loopback(tmp_path):
    settings = load_settings(tmp_path, {})
    assert (settings.kafka, settings.redis) == ("127.0.0.1:9092", "redis://127.0.0.1:6379")
    assert (settings.http, settings.batch_http) == ("127.0.0.1:6066", "127.0.0.1:6067")
    assert (settings.home, settings.prefix, settings.token) == (Path(".tickerfeed"), "", None)


def test_the_environment_overrides_one_key_and_keeps_the_rest_of_its_table(load):
    settings = load('prefix = "a."\n[feed]\nsize = 5\nwindow_hours = 24', FEED__SIZE="7", KAFKA="a:1, b:2")
    assert (settings.feed.size, settings.feed.window_hours) == (7, 24)
    assert settings.cluster.topic("dead_letters") == "a.dead-letters"
    assert settings.cluster.client_options()["bootstrap_servers"] == ["a:1", "b:2"]


def test_a_mapping_in_the_environment_is_json(load):
    assert load(EVENTS__SIDES='{"B": "buy"}').events.sides == {"B": "buy"}


def test_a_file_elsewhere_can_be_named_and_must_exist(load, tmp_path):
    (tmp_path / "other.toml").write_text('prefix = "other"')
    assert load('prefix = "here"', CONFIG="other.toml").prefix == "other"
    with pytest.raises(InputError, match=r"absent\.toml: No such file"):
        load(CONFIG="absent.toml")


def test_empty_variables_and_those_of_kubernetes_are_passed_over(load):
    assert load(TOKEN="", REDIS_PORT="tcp://127.0.0.1:6379", WORKER_SERVICE_HOST="127.0.0.1") == Settings()


def test_a_file_saved_by_notepad_is_read(load):
    assert load(b"\xef\xbb\xbf[feed]\r\nsize = 3\r\n").feed.size == 3


def test_a_token_loses_its_newline(load):
    assert load(TOKEN="abc\n").token.get_secret_value() == "abc"


@pytest.mark.parametrize(
    ("toml", "variables", "complaint"),
    [
        ('kafak = "a:1"', {}, "'kafak' is not a setting: did you mean kafka?"),
        ("[feed]\nsise = 3", {}, "'feed.sise' is not a setting: did you mean feed.size?"),
        ("[feeds]\nsize = 3", {}, "'feeds' is not a setting: did you mean feed?"),
        ("window_hours = 3", {}, "did you mean feed.window_hours?"),
        ('[feed]\nprefix = "a"', {}, "did you mean prefix?"),
        ('[kafka]\nprotocol = "SSL"', {}, "did you mean [kafka_client]?"),
        ("feed = 3", {}, "feed must be a table"),
        ('[feed]\nsize = "ten"', {}, "tickerfeed.toml: feed.size: Input should be a valid integer"),
        ("[feed]\nwindow_hours = nan", {}, "feed.window_hours: Input should be a finite number"),
        ("[embedding]\ndim = 0", {}, "embedding: dim must be"),
        ('[topics]\ntrades = "news"', {}, "news and trades cannot share"),
        ('market_time_zone = "Shanghai"', {}, "market_time_zone: must be a time zone's name"),
        ("[feed]\nsize = ", {}, "is not valid TOML"),
        ('prefix = "a"'.encode("utf-16"), {}, "save it as UTF-8"),
        ("", {"KAFAK": "a:1"}, "TICKERFEED_KAFAK is not a setting: did you mean TICKERFEED_KAFKA?"),
        ("", {"FEED_SIZE": "3"}, "did you mean TICKERFEED_FEED__SIZE?"),
        ("", {"REDIS_URL": "redis://a"}, "did you mean TICKERFEED_REDIS?"),
        ("", {"FEED__SIZE": "ten"}, "TICKERFEED_FEED__SIZE: Input should be a valid integer"),
        ("", {"EMBEDDING__DIM": "0"}, "embedding (from TICKERFEED_EMBEDDING__DIM): dim must be"),
        ("", {"KAFKA": "kafka://a:1"}, "TICKERFEED_KAFKA: must be host:port"),
        ("", {"HTTP": "a:99999"}, "TICKERFEED_HTTP: must be host:port"),
        ("", {"REDIS": "redis://127.0.0.1:99999"}, "TICKERFEED_REDIS: must be redis[s]://"),
        ("", {"REDIS": "rediss://127.0.0.1?ssl_ca_cert=ca.pem"}, "'ssl_ca_cert'"),
        ("", {"REDIS": "redis://127.0.0.1?socket_timeout=soon"}, "'socket_timeout'"),
        ("", {"PREFIX": "a b"}, "TICKERFEED_PREFIX: may hold"),
        ("", {"EVENTS__SIDES": "B=buy"}, "TICKERFEED_EVENTS__SIDES: must be JSON"),
    ],
)
def test_a_mistake_is_named(load, toml, variables, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        load(toml, **variables)


@pytest.mark.parametrize(
    ("toml", "variables"),
    [
        ("token = hunter2", {}),
        ('token = ["hunter2"]', {}),
        ('tokne = "hunter2"', {}),
        ('[kafka_client]\npassword = "hunter2"', {}),
        ('[kafka_client]\nprotocol = "SASL_SSL"\npassword = "hunter2"', {}),
        ("", {"REDIS": "redis://:hunter2#1@127.0.0.1"}),
        ("", {"REDIS": "redis://user:hunter2/1@127.0.0.1"}),
        ("", {"REDIS": "redis://user:1?hunter2=@127.0.0.1"}),
        ("", {"KAFKA": "user:hunter2@127.0.0.1:9092"}),
        ("", {"TOKN": "hunter2"}),
    ],
)
def test_a_complaint_quotes_no_secret(load, toml, variables):
    with pytest.raises(InputError) as caught:
        load(toml, **variables)
    assert "hunter2" not in str(caught.value)


def test_settings_show_no_secret(load):
    sasl = '[kafka_client]\nprotocol = "SASL_SSL"\nusername = "feed"\npassword = "hunter2"'
    settings = load(sasl, TOKEN="hunter2", REDIS="rediss://feed:hunter2@127.0.0.1:1/2?ssl_ca_certs=ca.pem")
    assert "hunter2" not in f"{settings} {settings!r} {settings.cluster}"
    assert settings.redis_address == "127.0.0.1:1"


@pytest.mark.parametrize(
    "url",
    [
        "redis+cluster://127.0.0.1:1,127.0.0.1",
        "rediss+cluster://:hunter2@127.0.0.1:1?ssl_ca_certs=ca.pem",
        "redis+sentinel://feed:hunter2@127.0.0.1:1,[::1]:2/feeds/3?sentinel_password=hunter2",
    ],
)
def test_redis_may_be_a_cluster_or_under_sentinels(load, url):
    settings = load(REDIS=url)
    assert settings.redis == url and "hunter2" not in settings.redis_address
