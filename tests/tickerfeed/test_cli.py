import subprocess
import sys

import pytest
from redis import Redis, RedisError

from tests.harness import TICKERFEED, Site
from tickerfeed.failures import explain
from tickerfeed.stack.server import free_port

HEAVY = {"torch", "numba", "faust", "numpy", "pydantic", "polars", "gensim", "kafka", "redis"}


@pytest.fixture
def nowhere(tmp_path):
    """A site whose servers are not running."""
    site = Site(tmp_path, f"127.0.0.1:{free_port()}", f"redis://:hunter2@127.0.0.1:{free_port()}")
    site.configure("[kafka_client]\nconnect_seconds = 0.2")
    return site


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *TICKERFEED[1:], "--help"], capture_output=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0 and b"doctor" in done.stdout
    assert "typer" in imported and not imported & HEAVY


def test_an_unreachable_broker_is_one_line(nowhere):
    (line,) = nowhere.run("tail", "alerts", status=1).stderr.splitlines()
    assert line.startswith(f"error: cannot reach Kafka at {nowhere.settings.kafka}")


def test_an_unreachable_redis_is_one_line_without_its_password(nowhere):
    with pytest.raises(RedisError) as caught:
        Redis.from_url(nowhere.settings.redis, retry=None).ping()
    message, status = explain(caught.value)
    assert status == 1 and nowhere.settings.redis_address in message
    assert "\n" not in message and "hunter2" not in message


def test_a_bug_keeps_its_traceback():
    assert explain(KeyError("oops")) is None


def test_a_mistyped_setting_is_bad_input(nowhere):
    done = nowhere.run("doctor", status=2, TICKERFEED_PREFX="a")
    assert done.stderr == "error: TICKERFEED_PREFX is not a setting: did you mean TICKERFEED_PREFIX?\n"


def test_doctor_reports_every_fault_at_once(nowhere):
    done = nowhere.run("doctor", status=1, TICKERFEED_MASTER__SECURITIES="absent.csv")
    failed = {line.split()[1]: line for line in done.stdout.splitlines() if line.startswith("FAILED")}
    assert list(failed) == ["settings", "kafka", "redis", "model"]
    assert "tickerfeed up" in failed["kafka"] and "train" in failed["model"]
    assert "hunter2" not in done.stdout and not done.stderr
