import pytest

from models.registry.registry import Registry
from tests.streams.http.app import App


@pytest.fixture(scope="session")
def home(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    Registry(folder / "models").publish(model)
    return folder


@pytest.fixture
def start_app(home, run):
    started = []

    def start(**settings):
        started.append(App(home, run, **settings))
        return started[-1]

    yield start
    for app in started:
        app.close()


@pytest.fixture
def app(start_app):
    return start_app()
