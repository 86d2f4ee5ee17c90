import hashlib

import pytest

from models.errors import InputError
from tickerfeed.settings import Settings
from tickerfeed.stack.jars import fetch_missing
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.redis import RedisServer
from tickerfeed.stack.server import NotInstalled, ServerFailed, free_port


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "org").mkdir()
    (tmp_path / "org" / "a.jar").write_bytes(b"jar")
    return tmp_path.as_uri()


def test_a_jar_is_fetched_once(repository, tmp_path):
    checksums = {"org/a.jar": hashlib.sha256(b"jar").hexdigest()}
    fetch_missing(checksums, repository, tmp_path / "cache")
    (tmp_path / "org" / "a.jar").unlink()
    assert [jar.read_bytes() for jar in fetch_missing(checksums, repository, tmp_path / "cache")] == [b"jar"]


@pytest.mark.parametrize(("path", "cause"), [("org/a.jar", "checksum"), ("org/b.jar", "cannot fetch b.jar")])
def test_a_wrong_or_absent_jar_leaves_nothing_behind(repository, tmp_path, path, cause):
    with pytest.raises(NotInstalled, match=cause):
        fetch_missing({path: "0" * 64}, repository, tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"kafka": "kafka.invalid:9092"}, "127.0.0.1 only"), ({"redis": "rediss://localhost"}, "TLS")],
)
def test_the_stack_refuses_settings_that_it_cannot_honour(setting, cause):
    with pytest.raises(InputError, match=cause):
        LocalStack.as_configured(Settings(**setting))


def test_a_port_in_use_and_a_failed_start_are_told_apart(program, tmp_path):
    program("redis-server")
    first = RedisServer(tmp_path / "first", free_port())
    first.start()
    try:
        with pytest.raises(InputError, match=f"port {first.port} is in use"):
            RedisServer(tmp_path / "second", first.port).start()
    finally:
        first.stop()
    first.options["appendonly"] = "perhaps"
    with pytest.raises(ServerFailed, match=r"server\.log"):
        first.start()
