"""Locks, conditional writes and errors, on a real S3 server."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from models.errors import InputError
from models.storage import lease, location
from models.storage.bucket import Bucket
from models.storage.errors import StorageUnavailable, WriteConflict
from models.storage.location import parse_location
from models.storage.reading import folder_entries, snapshot
from models.storage.writing import atomically, expire, locked
from tests.s3_server import KEY_ID
from tickerfeed.settings import load_settings
from tickerfeed.stack.server import free_port


def test_home_may_be_a_bucket_and_what_cannot_be_there_stays_local(tmp_path):
    settings = load_settings(tmp_path, {"TICKERFEED_HOME": "s3://bucket/a/b/"})
    assert str(settings.registry.folder) == "s3://bucket/a/b/models"
    assert settings.local_home == Path(".tickerfeed")
    assert str(parse_location("s3://bucket") / "models") == "s3://bucket/models"


@pytest.mark.parametrize(
    "home", ["gs://bucket", "s3:/bucket", "s3://me:hunter2@bucket/a", "s3://bucket/../a"]
)
def test_another_url_is_refused_and_not_quoted(tmp_path, home):
    with pytest.raises(InputError, match="TICKERFEED_HOME: must be a folder, or s3://") as error:
        load_settings(tmp_path, {"TICKERFEED_HOME": home})
    assert "hunter2" not in str(error.value)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(location, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"tickerfeed\[s3\]"):
        load_settings(tmp_path, {"TICKERFEED_HOME": "s3://bucket"})


def test_writers_take_turns(s3_home, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 5)
    (counter := s3_home / "counter").upload(b"0")

    def add(_):
        with locked(s3_home):
            counter.upload(b"%d" % (int(counter.read_bytes()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    assert counter.read_bytes() == b"20"


def test_a_lock_is_kept_while_its_holder_lives_and_lost_when_it_stalls(s3_home, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 1.5)

    def write():
        with locked(s3_home):
            (s3_home / "file").upload(b"second")

    with ThreadPoolExecutor(1) as pool:
        with locked(s3_home):
            waiter = pool.submit(write)
            time.sleep(2.5)
            assert not waiter.done()
        waiter.result()

        monkeypatch.setattr(lease.Lease, "_keep_renewing", lambda *_: None)
        with locked(s3_home):
            pool.submit(write).result()
            with pytest.raises(WriteConflict, match="passed to another"):
                (s3_home / "file").upload(b"stalled")
    assert (s3_home / "file").read_bytes() == b"second"


def test_a_server_that_ignores_conditions_is_refused(s3_server):
    class Unconditional(Bucket):
        def put(self, key, content, etag=None, *, new=False):
            return super().put(key, content)

    with (
        pytest.raises(InputError, match="ignores"),
        lease.Lease(Unconditional(s3_server.bucket), "lock").held(),
    ):
        pass


def test_a_listed_file_is_not_written_over_once_it_has_changed(s3_home):
    (s3_home / "file").upload(b"listed")
    (listed,) = s3_home.glob("f*")
    (s3_home / "file").upload(b"merged since")
    with pytest.raises(WriteConflict), atomically(listed) as draft:
        draft.write_bytes(b"stale")
    assert (s3_home / "file").read_bytes() == b"merged since"


@pytest.mark.parametrize(
    "listed", [slice(None), slice(1), slice(0)], ids=["all", "first page", "neither end"]
)
def test_a_reader_gets_every_row_though_a_merge_comes_while_it_lists(s3_home, listed):
    for name in "ab":
        (s3_home / name).upload(name.encode())

    def list_files():
        found = list(s3_home.glob("*"))
        if len(found) == 1:
            return found
        (s3_home / "a").upload(b"ab")
        (s3_home / "b").unlink()
        return found[listed]

    with snapshot(s3_home, list_files) as copies:
        assert [copy.read_bytes() for copy in copies.values()] == [b"ab"]


def test_a_table_outlasts_its_last_file(s3_home):
    (path := s3_home / "clicks" / "old").touch()
    expire(path)
    assert not path.exists() and folder_entries(s3_home) == (set(), {"clicks"})


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("AWS_SECRET_ACCESS_KEY", "wrong-secret", "SignatureDoesNotMatch"),
        ("AWS_ACCESS_KEY_ID", "wrong-key-id", "InvalidAccessKeyId"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:{port}", "no answer"),
        ("AWS_REGION", "us-east-1", "NoSuchBucket"),
    ],
)
def test_an_error_names_the_cause_and_no_secret(s3_server, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value.format(port=free_port()))
    bucket = Bucket("absent" if cause == "NoSuchBucket" else s3_server.bucket)
    for request in (bucket.read, bucket.children):
        with pytest.raises(StorageUnavailable, match=cause) as error:
            request("models")
        shown = "".join(traceback.format_exception(error.value))
        assert not any(secret in shown for secret in ("wrong-", KEY_ID, "127.0.0.1"))


@pytest.mark.parametrize(
    ("variable", "value"), [("AWS_ENDPOINT_URL", "127.0.0.1:9"), ("AWS_ACCESS_KEY_ID", "from-a-file\n")]
)
def test_a_malformed_variable_is_named(s3_server, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=variable):
        Bucket(s3_server.bucket)


def test_a_conditional_write_is_sent_again_when_its_connection_drops(s3_server, s3_home, monkeypatch):
    passes = iter([False, True])
    with s3_server.relay(lambda request: next(passes)) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        Bucket(s3_server.bucket).put(s3_home.key, b"sent", new=True)
        monkeypatch.undo()
    assert s3_home.read_bytes() == b"sent"
