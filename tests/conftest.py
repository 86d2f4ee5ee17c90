"""Fixtures for tests that need real servers or real data."""

import asyncio
import os
import shutil
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from models.storage.location import parse_location
from tests.harness import Site
from tests.s3_server import S3Server
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.server import NotInstalled, free_port

DATA = Path(os.environ.get("TICKERFEED_DATA") or Path(__file__).parents[2] / "shared" / "data").resolve()

# A developer's own settings must not reach a test, nor a test their cluster.
for name in [name for name in os.environ if name.upper().startswith("TICKERFEED_")]:
    del os.environ[name]


class Addresses(NamedTuple):
    kafka: str
    redis: str


def unavailable(reason):
    """CI is meant to have every server and tool, so there a missing one is a failure."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def program():
    """program("promtool") is its path. Without it, the test is skipped."""
    return lambda name: shutil.which(name) or unavailable(f"{name} is not installed")


@pytest.fixture(scope="session")
def running():
    """running(local_stack, exits) starts a stack that stops when `exits` closes."""

    def start(local_stack, exits):
        try:
            return exits.enter_context(local_stack)
        except NotInstalled as error:
            unavailable(str(error))

    return start


@pytest.fixture(scope="session")
def stack(running, tmp_path_factory):
    """A real Kafka and Redis: new ones, unless TEST_KAFKA and TEST_REDIS name a running pair."""
    if "TEST_KAFKA" in os.environ:
        yield Addresses(os.environ["TEST_KAFKA"], os.environ["TEST_REDIS"])
        return
    with ExitStack() as exits:
        local = running(LocalStack.on_free_ports(tmp_path_factory.mktemp("stack")), exits)
        yield Addresses(local.kafka.address, local.redis.url)


@pytest.fixture(scope="session")
def s3_server(program, tmp_path_factory):
    """A real S3 server, which the AWS variables name from now on, here and in child processes."""
    server = S3Server(program("minio"), tmp_path_factory.mktemp("s3"), free_port())
    with pytest.MonkeyPatch.context() as patch, ExitStack() as exits:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in server.client_environment().items():
            patch.setenv(name, value)
        exits.callback(server.stop)
        server.start()
        yield server


@pytest.fixture
def s3_home(s3_server):
    return parse_location(f"s3://{s3_server.bucket}/{uuid.uuid4().hex}")


def _site(stack, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), stack.kafka, stack.redis)
    settings = dict(site.env)
    yield site
    site.stop()
    site.env = settings  # The test may have pointed it elsewhere.
    site.configure("")
    site.delete_data()


site = pytest.fixture(_site, name="site")
module_site = pytest.fixture(_site, name="module_site", scope="module")  # For tests that share a worker.


@pytest.fixture
def run():
    """run(coroutine), always on the same loop."""
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture(scope="session")
def real_data():
    if not DATA.is_dir():
        pytest.skip(f"no real data at {DATA}: TICKERFEED_DATA can name the folder")
    return DATA


def pytest_addoption(parser):
    parser.addoption(
        "--long", action="store_true", help="run the fault suite at length, and the install tests"
    )
