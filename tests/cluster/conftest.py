"""These tests drive the real commands, as separate processes, on real servers."""

import shutil

import pytest

from tests.harness import Site
from tickerfeed.sample import RELATIONS, SECURITIES


@pytest.fixture(scope="session")
def give_model(tmp_path_factory):
    """give_model(site) installs a model of the sample market, which is trained only once."""
    trainer = Site(tmp_path_factory.mktemp("trainer"), "127.0.0.1:1", "redis://127.0.0.1:1")
    trainer.run("train", "--securities", SECURITIES, "--relations", RELATIONS)
    return lambda site: shutil.copytree(trainer.home / "models", site.home / "models")


@pytest.fixture(scope="session")
def long(request):
    return request.config.getoption("--long")
