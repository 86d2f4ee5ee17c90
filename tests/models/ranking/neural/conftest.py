import pytest

from models.torch_threads import torch_threads


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """These networks are too small to gain from more, and one thread repeats exactly."""
    with torch_threads(1):
        yield
