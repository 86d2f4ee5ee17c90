import uuid

import pytest
from redis import Redis

from models.embedding.settings import EmbeddingSettings
from models.events.types import Log
from models.graph.core import CoreGraph
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.ranking.settings import FeedSettings
from models.training import fit
from streams.settings import WorkerSettings
from streams.state.connection import RedisConnection
from tickerfeed.sample import RELATIONS, SECURITIES


@pytest.fixture(scope="session")
def model():
    """Of the sample market, with no history."""
    graph = CoreGraph.build(read_master(SECURITIES, RELATIONS, MasterSettings()))
    linker = train_linker(graph, [], LinkingSettings(tagger=False))
    return fit(graph, linker, Log(), EmbeddingSettings(dim=32), FeedSettings(), threads=1)


@pytest.fixture
def redis(stack):
    """A plain client, with a `prefix` of this test's own and `ours()` for the keys under it."""
    with Redis.from_url(stack.redis) as client:
        client.prefix = f"t{uuid.uuid4().hex[:8]}-"
        client.ours = lambda: sorted(client.scan_iter(f"{client.prefix}*", count=10_000))
        yield client
        if keys := client.ours():
            client.unlink(*keys)


@pytest.fixture
def connect(stack, redis, run):
    made = []

    def connect(**settings):
        made.append(RedisConnection(stack.redis, redis.prefix, WorkerSettings(**settings)))
        return made[-1]

    yield connect
    for connection in made:
        run(connection.close())
